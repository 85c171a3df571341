/** An error as gRPC carries it: a code, and a `google.rpc.Status` with the details in a trailer (§10.6). */
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { Metadata, type StatusObject, status } from "@grpc/grpc-js";
import { type A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import { BAD_REQUEST, ERROR_INFO, type ErrorDetail, errorDetails } from "../../protocol/wire-errors.ts";

/** Trailers are headers, and many clients refuse more than 8 KiB of them. */
const MAX_MESSAGE_BYTES = 500;
const MAX_DETAILS_BYTES = 2500;

type Field = [number: number, value: string | Uint8Array];

/** Encodes length-delimited fields. These messages hold only strings and other messages, apart from one code. */
function encode(fields: readonly Field[], writer = new BinaryWriter()): Uint8Array {
  for (const [number, value] of fields) {
    writer.tag(number, WireType.LengthDelimited).bytes(typeof value === "string" ? Buffer.from(value) : value);
  }
  return writer.finish();
}

function pair(first: string | Uint8Array, second: string | Uint8Array): Uint8Array {
  return encode([
    [1, first],
    [2, second],
  ]);
}

function encodeDetail(detail: ErrorDetail): Uint8Array {
  const fields: Field[] =
    detail["@type"] === ERROR_INFO
      ? [
          [1, detail.reason],
          [2, detail.domain],
          ...Object.entries(detail.metadata).map(([key, value]): Field => [3, pair(key, value)]),
        ]
      : detail.fieldViolations.map(({ field, description }): Field => [1, pair(field, description)]);
  let size = 0;
  const fitting = fields.filter(([, value]) => {
    size += value.length;
    return size <= MAX_DETAILS_BYTES / 2;
  });
  return pair(detail["@type"], encode(fitting));
}

export function toGrpcStatus(error: A2AError): StatusObject {
  const code = status[ERROR_MAPPING[error.code].grpc];
  // Truncate as bytes, so that the limit holds for any script and no lone surrogate is left.
  const details = Buffer.from(error.message).subarray(0, MAX_MESSAGE_BYTES).toString();
  const fields: Field[] = [[2, details], ...errorDetails(error).map((detail): Field => [3, encodeDetail(detail)])];
  const metadata = new Metadata();
  metadata.set(
    "grpc-status-details-bin",
    Buffer.from(encode(fields, new BinaryWriter().tag(1, WireType.Varint).int32(code))),
  );
  if (error.retryAfter !== undefined) metadata.set("grpc-retry-pushback-ms", String(error.retryAfter));
  return { code, details, metadata };
}

/** The bytes of each field with this number. */
function fieldsOf(message: Uint8Array | undefined, number: number): Uint8Array[] {
  const reader = new BinaryReader(message ?? new Uint8Array());
  const found: Uint8Array[] = [];
  while (reader.pos < reader.len) {
    const [field, type] = reader.tag();
    if (field === number && type === WireType.LengthDelimited) found.push(reader.bytes());
    else reader.skip(type, field);
  }
  return found;
}

function textOf(message: Uint8Array | undefined, number: number): string {
  return new TextDecoder().decode(fieldsOf(message, number)[0]);
}

/** The details of a status, as JSON. Empty if they are missing or malformed, because the status code is enough. */
export function detailsOf({ metadata }: StatusObject): ErrorDetail[] {
  const [trailer] = metadata.get("grpc-status-details-bin");
  try {
    return fieldsOf(trailer as Buffer | undefined, 3).flatMap((any): ErrorDetail[] => {
      const [type, [value]] = [textOf(any, 1), fieldsOf(any, 2)];
      const pairs = (number: number): [string, string][] =>
        fieldsOf(value, number).map((one) => [textOf(one, 1), textOf(one, 2)]);
      if (type === ERROR_INFO) {
        return [
          { "@type": type, reason: textOf(value, 1), domain: textOf(value, 2), metadata: Object.fromEntries(pairs(3)) },
        ];
      }
      if (type !== BAD_REQUEST) return [];
      return [{ "@type": type, fieldViolations: pairs(1).map(([field, description]) => ({ field, description })) }];
    });
  } catch {
    return [];
  }
}
