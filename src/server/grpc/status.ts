/** An error as gRPC carries it: a code, and a `google.rpc.Status` with the details in a trailer (§10.6). */
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { Metadata, type StatusObject, status } from "@grpc/grpc-js";
import { type A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import { ERROR_INFO, type ErrorDetail, errorDetails } from "../../protocol/wire-errors.ts";

/** Trailers are headers, and many clients refuse more than 8 KiB of them. */
const LONGEST_MESSAGE = 500;
const LONGEST_DETAILS = 2500;

type Field = [number: number, value: string | Uint8Array];

/** All that these messages hold, apart from one code, is strings and other messages. */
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
    return size <= LONGEST_DETAILS / 2;
  });
  return pair(detail["@type"], encode(fitting));
}

export function toGrpcStatus(error: A2AError): StatusObject {
  const code = status[ERROR_MAPPING[error.code].grpc];
  // Through bytes, so that the limit holds for any script and no half of a surrogate pair is left.
  const details = Buffer.from(error.message).subarray(0, LONGEST_MESSAGE).toString();
  const fields: Field[] = [[2, details], ...errorDetails(error).map((detail): Field => [3, encodeDetail(detail)])];
  const metadata = new Metadata();
  metadata.set(
    "grpc-status-details-bin",
    Buffer.from(encode(fields, new BinaryWriter().tag(1, WireType.Varint).int32(code))),
  );
  if (error.retryAfter !== undefined) metadata.set("grpc-retry-pushback-ms", String(error.retryAfter));
  return { code, details, metadata };
}
