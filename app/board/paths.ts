/** After the hub's address, this is the App's callback URL: `callback_urls` in its manifest. */
export const CALLBACK_PATH = "/auth/callback";
