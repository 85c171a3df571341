import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import { credentials, Metadata, makeGenericClientConstructor } from "@grpc/grpc-js";
import { unexpected } from "./calls.mjs";
import { drive, PATIENCE_MS } from "./load.mjs";

const Client = makeGenericClientConstructor(A2AService, "A2AService");
/** Without a pool of its own, every channel to one address would share one connection. */
const OPTIONS = { "grpc.use_local_subchannel_pool": 1, "grpc.enable_channelz": 0, "grpc.enable_http_proxy": 0 };
const VERSION = new Metadata();
VERSION.set("a2a-version", "1.0");

async function echo(client) {
  const text = `Echo ${randomUUID()}`;
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const { payload } = await promisify(client.sendMessage).call(
    client,
    SendMessageRequest.fromJSON({ message }),
    VERSION,
  );
  const { status, artifacts } = payload?.value ?? {};
  const echoed = artifacts?.length === 1 && artifacts[0].parts[0].content.value === text;
  if (status?.state !== TaskState.TASK_STATE_COMPLETED || !echoed) throw unexpected("a completed echo", payload);
}

export async function loadOverGrpc(address, { connections, ...length }) {
  const clients = Array.from({ length: connections }, () => new Client(address, credentials.createInsecure(), OPTIONS));
  try {
    await Promise.all(clients.map((client) => promisify(client.waitForReady).call(client, Date.now() + PATIENCE_MS)));
    return await drive(clients, echo, length);
  } finally {
    for (const client of clients) client.close();
  }
}
