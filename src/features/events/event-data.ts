/** Reads the data of an event from its body. */

import { A2AError } from "../../protocol/errors.ts";
import { findNonJson, type Json } from "../../protocol/json.ts";
import { describeLimit, type Limits } from "../../protocol/limits.ts";
import { essence } from "../../protocol/media-types.ts";
import { holdsMoreValues } from "../../protocol/value-count.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** JSON is parsed, a form becomes an object, no body is `null`, and any other body is its text. */
export async function dataOf(body: Buffer, contentType: string, limits: Limits): Promise<Json> {
  if (body.length === 0) return null;
  const type = essence(contentType);
  if (type === "multipart/form-data") return formOf(body, contentType);

  const text = decode(body);
  if (/[/+]json$/.test(type)) return jsonOf(text, limits);
  if (type !== "application/x-www-form-urlencoded") return text;
  // `curl -d` sends JSON under this type. A form would have encoded the bracket.
  return /^\s*[{[]/.test(text) ? jsonOf(text, limits) : formOf(body, type);
}

function decode(body: Buffer): string {
  try {
    return utf8.decode(body);
  } catch {
    throw new A2AError("PARSE_ERROR", "The body is not valid UTF-8. Send JSON, a form or text, uncompressed.");
  }
}

function jsonOf(text: string, limits: Limits): Json {
  if (holdsMoreValues(text, limits.requestValues))
    throw new A2AError("REQUEST_TOO_LARGE", `The body's values are over ${describeLimit(limits, "requestValues")}.`);
  let data: Json;
  try {
    data = JSON.parse(text);
  } catch {
    // The parser's message would quote the body.
    throw new A2AError("PARSE_ERROR", "The body is not valid JSON.");
  }
  const fault = findNonJson(data, limits.jsonDepth);
  if (fault) throw new A2AError("INVALID_PARAMS", `The body ${fault.description}.`);
  return data;
}

/** A name that comes several times gets an array. */
async function formOf(body: Buffer, contentType: string): Promise<Json> {
  const form = await new Response(new Uint8Array(body), { headers: { "content-type": contentType } })
    .formData()
    .catch(() => {
      throw new A2AError("PARSE_ERROR", "The body is not a valid form.");
    });
  const fields = new Map<string, Json[]>();
  for (const [name, value] of form) {
    const values = fields.get(name) ?? [];
    values.push(typeof value === "string" ? value : await partOf(value));
    fields.set(name, values);
  }
  return Object.fromEntries(Array.from(fields, ([name, values]) => [name, values.length > 1 ? values : values[0]]));
}

async function partOf(file: File): Promise<Json> {
  return { filename: file.name, mediaType: file.type, raw: Buffer.from(await file.arrayBuffer()).toString("base64") };
}
