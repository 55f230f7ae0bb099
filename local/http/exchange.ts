import type { Caller } from "../model/records.ts";

export interface ApiRequest {
  kind: "rest" | "graphql";
  method: string;
  /** As sent, still percent-encoded. */
  path: string;
  query: Record<string, string>;
  caller: Caller["kind"];
  /** Parsed JSON. */
  requestBody: unknown;
}

export interface ApiExchange extends ApiRequest {
  isWrite: boolean;
  status: number;
  /** Parsed JSON; undefined for an empty or raw answer. */
  responseBody: unknown;
}

export interface Delivery {
  kind: "webhook";
  id: string;
  event: string;
  action: string | undefined;
  payload: Record<string, unknown>;
  /** The receiver's last answer, or 0 if it gave none. */
  status?: number;
}

export type Exchange = ApiExchange | Delivery;
