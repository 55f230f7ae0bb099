import { testKills } from "./kills.ts";

testKills("app");
