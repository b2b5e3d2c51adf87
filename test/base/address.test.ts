import { expect, test } from "vitest";
import { isLoopback } from "../../src/base/address.js";

test.each([
  "127.0.0.1",
  "127.8.9.10",
  "127.1",
  "::1",
  "[::1]",
  "0:0:0:0:0:0:0:1",
  "LOCALHOST",
  "localhost.",
  "a.localhost",
])("%s is loopback", (host) => expect(isLoopback(host)).toBe(true));

test.each([
  "",
  "0.0.0.0",
  "::",
  "::2",
  "128.0.0.1",
  "127.0.0.256",
  "127.0.0.1.example",
  "localhost.example",
  "mylocalhost",
])("%j is not loopback", (host) => expect(isLoopback(host)).toBe(false));
