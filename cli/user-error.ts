/** A mistake that the user can put right. It is shown without a stack trace. */
export class UserError extends Error {}
