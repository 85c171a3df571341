/** Protobuf by field number, for bytes that the official codecs cannot write or read. */
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

/** A length-delimited field that holds the given strings and bytes, one after another. */
export function field(number, ...contents) {
  const body = Buffer.concat(contents.map((content) => Buffer.from(content)));
  return Buffer.from(new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(body).finish());
}

/** The bytes of each length-delimited field of that number. */
export function fieldsOf(bytes, number) {
  const found = [];
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
    const [at, type] = reader.tag();
    if (at === number && type === WireType.LengthDelimited) found.push(Buffer.from(reader.bytes()));
    else reader.skip(type);
  }
  return found;
}

export function stringOf(bytes, number) {
  return fieldsOf(bytes, number)[0]?.toString() ?? "";
}

const ROLE_USER = Buffer.from([4 << 3, 1]);

/** A SendMessageRequest whose message has one part, with these fields. */
export function sendBytes(...partFields) {
  return field(2, field(1, "m1"), ROLE_USER, field(5, ...partFields));
}
