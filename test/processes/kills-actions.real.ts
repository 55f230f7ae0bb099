import { testKills } from "./kills.ts";

testKills("actions");
