/** What a store is given, for the tests of stores. */
export const OWNER = { agent: "echo", caller: { tenant: "default", subject: "ann", scopes: [] } };
export const ids = (records) => records.map(({ id }) => id);
export const status = (at, state = "TASK_STATE_WORKING") => ({ state, timestamp: new Date(at).toISOString() });
export const chunk = (seq, text = "") => ({ seq, update: { artifactUpdate: { artifact: { parts: [{ text }] } } } });
export const receipt = (now = 0, key = "key") => ({ key, now, expiresAt: now + 100 });
export const reply = (id, createdAt = 0) => ({ ...OWNER, id, contextId: "context", createdAt });

/** A new task, with only the fields that a store looks at. */
export function change(id, fields = {}, events = [chunk(1)]) {
  const task = { ...OWNER, id, contextId: "context", skill: "echo", status: status(0), journalLength: 1, ...fields };
  return { task, events, journal: [{ key: "start", at: 0 }] };
}
