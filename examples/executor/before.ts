import { DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { card, ShippingExecutor } from "./shipping.ts";

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), new ShippingExecutor());
const app = express();
app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
app.use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));

export default app.listen(Number(process.env.PORT ?? 9999), "127.0.0.1");
