import asyncio
import json
import os
import socket
import sys
import uuid

import uvicorn
from a2a.client import create_client
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Message, Part, SendMessageRequest, Task, TaskState
from starlette.applications import Starlette

SCRIPT = json.loads(os.environ["SCRIPT"])


class Tides(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        is_answer = context.current_task is not None
        if not is_answer:
            status = {"state": "TASK_STATE_SUBMITTED"}
            await event_queue.enqueue_event(Task(id=context.task_id, context_id=context.context_id, status=status))
        out = TaskUpdater(event_queue, context.task_id, context.context_id)
        await out.start_work()
        await asyncio.sleep(0.05)
        if text == "failure":
            raise RuntimeError(SCRIPT["REASON"])
        if text == "question":
            return await out.requires_input(out.new_agent_message([Part(text=SCRIPT["QUESTION"])]))
        whole = f"High tide at {text}" if is_answer else "".join(SCRIPT["CHUNKS"])
        for at, chunk in enumerate(SCRIPT["CHUNKS"] if text == "stream" else [whole]):
            await asyncio.sleep(0.05)
            await out.add_artifact([Part(text=chunk)], artifact_id="a", append=at > 0)
        await out.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def text_of(holder):
    return "".join(part.text for part in holder.parts)


async def turn(client, seen, text, **ids):
    """Returns the task's ids if it has paused."""
    message = Message(message_id=str(uuid.uuid4()), role="ROLE_USER", parts=[Part(text=text)], **ids)
    paused = None
    async for event in client.send_message(SendMessageRequest(message=message)):
        for artifact in [*event.task.artifacts, event.artifact_update.artifact]:
            seen["text"] += text_of(artifact)
            seen["chunks"] += text_of(artifact) != ""
        is_task = event.HasField("task")
        holder = event.task if is_task else event.status_update
        if holder.status.state == TaskState.TASK_STATE_FAILED:
            seen["error"] = text_of(holder.status.message)
        if holder.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
            seen["question"] = text_of(holder.status.message)
            paused = {"task_id": holder.id if is_task else holder.task_id, "context_id": holder.context_id}
    return paused


async def call(client, name):
    seen = {"text": "", "chunks": 0}
    try:
        if paused := await turn(client, seen, name):
            await turn(client, seen, SCRIPT["REPLY"], **paused)
    except Exception as error:
        seen["error"] = str(error)
    return seen


async def main():
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    # The card leaves out the slash of the route, so Starlette redirects each call.
    interface = {"url": f"{url}/rpc", "protocol_binding": "JSONRPC", "protocol_version": "1.0"}
    card = AgentCard(name="tides", supported_interfaces=[interface], capabilities={"streaming": True})
    handler = DefaultRequestHandler(agent_executor=Tides(), task_store=InMemoryTaskStore(), agent_card=card)
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc/")])
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    serving = asyncio.create_task(server.serve([listener]))

    client = await create_client(os.environ["ERRAND_URL"])
    seen = {name: await call(client, name) for name in SCRIPT["CASES"]}
    print("REPORT", json.dumps({"url": url, "seen": seen}), flush=True)
    await asyncio.to_thread(sys.stdin.read)
    server.should_exit = True
    await serving


asyncio.run(main())
