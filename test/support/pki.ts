import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A certificate authority of its own, made with OpenSSL. All that it gives is PEM text. */
export function authority(name = "Test authority") {
  const make = (subject, extensions, issuer?) => {
    const dir = mkdtempSync(join(tmpdir(), "errand-pki-"));
    try {
      const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"];
      if (issuer) writeFileSync(join(dir, "issuer.pem"), issuer.cert + issuer.key);
      const signer = issuer ? ["-CA", "issuer.pem"] : [];
      const more = extensions.flatMap((extension) => ["-addext", extension]);
      const args = ["req", "-x509", "-days", "2", "-subj", `/CN=${subject}`, "-out", "cert.pem"];
      execFileSync("openssl", [...args, ...key, ...signer, ...more], { cwd: dir, stdio: "pipe" });
      return { cert: readFileSync(join(dir, "cert.pem"), "utf8"), key: readFileSync(join(dir, "key.pem"), "utf8") };
    } finally {
      rmSync(dir, { recursive: true });
    }
  };
  const root = make(name, []);
  const issue = (subject, altNames?) =>
    make(subject, ["basicConstraints=CA:FALSE", ...(altNames ? [`subjectAltName=${altNames}`] : [])], root);
  return { ca: root.cert, issue, server: () => issue("localhost", "DNS:localhost,IP:127.0.0.1") };
}
