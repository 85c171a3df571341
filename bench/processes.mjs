/** What a process has spent, from /proc. Only Linux has that; elsewhere each figure is NaN, which meets no target. */
import { readdirSync, readFileSync } from "node:fs";

/** Linux reports CPU time in hundredths of a second. */
const MS_PER_TICK = 10;

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** To files, the log among them, and not to sockets. */
export function bytesWritten(pid) {
  return Number(/^write_bytes: (\d+)/m.exec(read(pid, "io"))?.[1]);
}

/** Of a process and its children, those that have ended too. */
export function cpuMsWithChildren(pid) {
  if (process.platform !== "linux") return Number.NaN;
  let ticks = 0;
  for (const id of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    const stat = read(id, "stat");
    // The fields after the command's name: the parent's id is the second, and the four CPU times start at the twelfth.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (Number(id) !== pid && Number(fields[1]) !== pid) continue;
    for (const field of fields.slice(11, 15)) ticks += Number(field);
  }
  return ticks * MS_PER_TICK;
}
