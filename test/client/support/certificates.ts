import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../../support/process.ts";
import { hasProgram, requires } from "../../support/requires.ts";

let made;

/** Two self-signed certificates for this machine, each with its key, so each is its own authority. */
export function certificates(context) {
  requires(context, { name: "OpenSSL", present: hasProgram("openssl"), install: "Run: apt-get install openssl" });
  made ??= { server: selfSigned("server"), client: selfSigned("client") };
  return made;
}

function selfSigned(name) {
  const cwd = tempDir();
  const command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -keyout key -out cert";
  const subject = ["-subj", `/CN=${name}`, "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
  execFileSync("openssl", [...command.split(" "), ...subject], { cwd, stdio: "pipe" });
  return { cert: readFileSync(join(cwd, "cert"), "utf8"), key: readFileSync(join(cwd, "key"), "utf8") };
}
