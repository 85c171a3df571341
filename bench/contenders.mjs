export const ERRAND = { name: "Errand, SQLite", server: "errand" };
export const SDK_IN_MEMORY = { name: "Official SDK, in memory", server: "sdk" };
export const SDK_ON_SQLITE = { name: "Official SDK, SQLite", server: "sdk", env: { SDK_STORE: "tasks.db" } };
export const BARE = { name: "Bare node:http", server: "bare" };
