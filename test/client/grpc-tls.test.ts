import { SendMessageRequest, Task } from "@a2a-js/sdk";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";
import { credentials } from "@grpc/grpc-js";
import { defineAgent } from "errand";
import { expect, test } from "vitest";
import { userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { certificates } from "./support/certificates.ts";
import { connected } from "./support/clients.ts";

test("with TLS, the card's gRPC address is one that the official client can dial", async (context) => {
  const { server: tls } = certificates(context);
  const agent = defineAgent({ name: "Tides", description: "Knows the tides", run: () => "Noon" });
  const { url } = await serveForTest(agent, { tls, host: "localhost" });
  const client = await connected(url, { tls: { ca: tls.cert }, transport: "grpc" });
  expect(client.interface.url).toMatch(/^localhost:\d+$/);
  expect((await client.send("When?")).text).toBe("Noon");

  const factory = new GrpcTransportFactory({ grpcChannelCredentials: credentials.createSsl(Buffer.from(tls.cert)) });
  const official = await factory.create(client.interface.url, client.card);
  const request = SendMessageRequest.fromJSON({ message: userMessage("When?") });
  const task = await official.sendMessage(request, { serviceParameters: { "A2A-Version": "1.0" } });
  expect(Task.toJSON(task).artifacts[0].parts).toMatchObject([{ text: "Noon" }]);
});
