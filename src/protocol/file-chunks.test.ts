import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { chunksByFile } from "./file-chunks.ts";

const bytes = (text) => Buffer.from(text, "latin1");
const entry = bytes("PK\x03\x04\x14\0\0\0");
const zipEnd = bytes("PK\x05\x06".padEnd(22, "\0"));
const zip = (content) => Buffer.concat([entry, bytes(content), zipEnd]);
const pdf = bytes("%PDF-1.7 body");
const mp4 = (size) => bytes(`\0\0\0${size}ftypisom`);
const frame = bytes("\xff\xfb\x90\x64\0\0sound");

test.each([
  ["two ZIPs", [zip("one"), zip("two")], {}, [1, 1]],
  ["two ZIPs of one name", [zip("one"), zip("two")], { filename: "a.zip" }, [1, 1]],
  ["two ZIPs in chunks", [entry, bytes("one"), zipEnd, entry, zipEnd], { mediaType: "application/zip" }, [3, 2]],
  ["a ZIP with a chunk for each header and each entry", [entry, pdf, entry, pdf, zipEnd], {}, [5]],
  ["a ZIP and other bytes", [zip("one"), bytes("\x01\x02\x03")], {}, [1, 1]],
  ["a PDF, a ZIP and a gzip file", [pdf, zip("one"), gzipSync("two")], {}, [1, 1, 1]],
  ["two videos", [mp4("\x18"), mp4("\x20")], { mediaType: "video/mp4" }, [1, 1]],
  ["two files of an unknown format", [bytes("ACME\0one"), bytes("more"), bytes("ACME\0two")], {}, [2, 1]],
  ["a named file whose chunks start alike", [bytes("ACME\0one"), bytes("ACME\0two")], { filename: "a.bin" }, [2]],
  ["frames of one sound", [frame, frame, frame], { mediaType: "audio/mpeg" }, [3]],
  ["lines that start alike", [bytes("2026-01-01 up\n"), bytes("2026-01-02 down\n")], {}, [2]],
  ["zeros", [Buffer.alloc(64), Buffer.alloc(64)], {}, [2]],
])("the chunks of each file are found: %s", (_, chunks, fields, counts) => {
  const parts = chunks.map((chunk) => ({ raw: chunk.toString("base64"), ...fields }));
  expect(chunksByFile(parts).map(({ length }) => length)).toEqual(counts);
});
