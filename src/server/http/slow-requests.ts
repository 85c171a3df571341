/** Node limits the time of every request on a server. An upload may take any time, so long as it does not stall. */
import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";

const STATUSES: Partial<Record<string, number>> = {
  ERR_HTTP_REQUEST_TIMEOUT: 408,
  HPE_CHUNK_EXTENSIONS_OVERFLOW: 413,
  HPE_HEADER_OVERFLOW: 431,
};

const uploads = new WeakMap<Duplex, IncomingMessage>();

export function allowSlowRequest(request: IncomingMessage): void {
  uploads.set(request.socket, request);
}

/** For the event `clientError`. Apart from uploads, it does what Node does with no listener. */
export function onClientError({ code = "" }: NodeJS.ErrnoException, socket: Duplex): void {
  const status = STATUSES[code] ?? 400;
  if (status === 408 && uploads.get(socket)?.complete === false) return;
  const { _httpMessage: response } = socket as { _httpMessage?: { headersSent: boolean } };
  if (socket.writable && !response?.headersSent)
    socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
  socket.destroy();
}
