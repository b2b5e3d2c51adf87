import { expect, test } from "vitest";
import { listenOf } from "../../src/mcp/listen.js";

const read = (params) =>
  listenOf(Buffer.from(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":${params}}`));
const NOTHING = { toolsListChanged: false, promptsListChanged: false, subscribes: false, taskIds: [] };

test.each([
  ["{}", {}],
  ['{ "toolsListChanged" : true,\r\n"promptsListChanged": false }', { toolsListChanged: true }],
  ['{"promptsListChanged":true,"resourcesListChanged":true}', { promptsListChanged: true }],
  ['{"resourceSubscriptions":[ ],"taskIds":null}', {}],
  ['{"resourceSubscriptions":["file:///a"]}', { subscribes: true }],
  ['{"resourceSubscriptions":["file:///a"],"resourceSubscriptions":[]}', { subscribes: true }],
  ['{"resource_subscriptions":["file:///a"]}', { subscribes: true }],
  ['{"example.com/news":true}', { subscribes: true }],
  ['{"taskIds":["a"],"taskIds":["b"],"TASKIDS":["c"],"task_ids":["\\u0064"]}', { taskIds: ["a", "b", "c", "d"] }],
])("the filter %s is read", async (filter, expected) => {
  expect(await read(`{"notifications":${filter}}`)).toEqual({ ...NOTHING, ...expected });
});

test.each([
  '[{"taskIds":["a"]}]',
  '{"notifications":[]}',
  '{"notifications":{"taskIds":["a"]},"notifications":{}}',
  '{"Notifications":{"taskIds":["a"]}}',
  '{"notifications":{"taskIds":"a"}}',
  '{"notifications":{"taskIds":[["a"]]}}',
  `{"notifications":{${'"a":null,'.repeat(100)}"taskIds":["a"]}}`,
])("servers could read %s in more than one way", async (params) => {
  expect(await read(params)).toBeUndefined();
});
