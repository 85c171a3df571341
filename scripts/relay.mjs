/** A TCP relay on loopback. It stands for the network between a replica and its database, and for the database's address. */
import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function startRelay(databaseUrl) {
  let target = new URL(databaseUrl);
  const pairs = new Set();
  const server = createServer({ noDelay: true }, (near) => {
    const pair = [near, connect({ host: target.hostname, port: target.port, noDelay: true })];
    pairs.add(pair);
    for (const [from, to] of [pair, pair.toReversed()]) {
      from.on("error", () => {}).pipe(to);
      from.on("close", () => !pair.silent && pairs.delete(pair) && to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: Object.assign(new URL(databaseUrl), { port: server.address().port }).href,
    /** New connections go to this database. */
    pointAt(url) {
      target = new URL(url);
    },
    /** The open connections, or those that `chosen` picks by their index, carry nothing more and stay open. */
    silence(chosen = () => true) {
      for (const pair of [...pairs].filter((_, index) => chosen(index))) {
        pair.silent = true;
        for (const socket of pair) socket.unpipe().resume();
      }
    },
    /** Ends the silent connections, as the system's keep-alive does in the end. */
    forgetSilent() {
      for (const pair of pairs) if (pair.silent && pairs.delete(pair)) for (const socket of pair) socket.destroy();
    },
    close() {
      server.close();
      for (const socket of [...pairs].flat()) socket.destroy();
    },
  };
}
