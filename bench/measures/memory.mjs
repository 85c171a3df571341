import { echo, pause } from "../calls.mjs";
import { load } from "../load.mjs";
import { figure } from "../report.mjs";
import { withServer } from "../server-process.mjs";

const CONNECTIONS = 64;

export async function measure({ warmUpTasks, tasks }) {
  const [before, after] = await withServer("errand", async ({ url, memory }) => {
    // Any traffic grows a new process, by compiled code and SQLite's cache. That is not the cost of a pause.
    await load(url, echo, { connections: CONNECTIONS, calls: warmUpTasks });
    const none = await memory();
    await load(url, pause, { connections: CONNECTIONS, calls: tasks });
    return [none, await memory()];
  });

  const row = (label, key) => [
    label,
    figure(before[key] / 2 ** 20, 1),
    figure(after[key] / 2 ** 20, 1),
    figure((after[key] - before[key]) / tasks),
  ];
  return {
    title: "Memory of paused tasks",
    method: [
      `One new server, after ${figure(warmUpTasks)} completed tasks and again with ${figure(tasks)} more in input-required.`,
      "Each reading follows a full garbage collection. Resident memory includes free pages that the process keeps.",
    ],
    rows: [
      ["Memory", "None paused, MiB", `${figure(tasks)} paused, MiB`, "Bytes a task"],
      row("JavaScript heap", "heapUsed"),
      row("Resident", "rss"),
    ],
    targets: [],
  };
}
