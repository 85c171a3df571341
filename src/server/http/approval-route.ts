/** The page of a question's link. Only a POST changes anything, because mail scanners open links. */

import { html } from "hono/html";
import type { LinkAnswers, LinkState } from "../../features/approval-links/link-answers.ts";
import type { Files } from "../../features/files/files.ts";
import { A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import { findNonJson } from "../../protocol/json.ts";
import { essence } from "../../protocol/media-types.ts";
import type { Directory } from "../directory.ts";
import type { Site } from "../site.ts";
import { answerIn, formFor } from "./answer-form.ts";
import { type Exchange, type HttpContext, type Reply, readBytes } from "./exchange.ts";
import { linkPage, quoted, timeOf } from "./link-page.ts";

const MAX_FORM_BYTES = 256 * 1024;

/** A posted form, and whether its answer was accepted. */
interface Submission {
  typed: URLSearchParams;
  wasTaken: boolean;
  problem?: string;
}

export async function handleApproval(
  context: HttpContext & { linkAnswers: LinkAnswers; directory: Directory; files: Files; site: Site },
  exchange: Exchange,
  path: string,
): Promise<Reply> {
  const { linkAnswers, directory, service, settings } = context;
  try {
    const link = await linkAnswers.linkIn(path);
    const read = async (): Promise<LinkState> =>
      withFileLinks(context.files, await linkAnswers.read(link), context.site.url(exchange.address.host));
    let state = await read();
    const name = directory.find(state.agent)?.definition.name ?? state.agent;
    if (exchange.request.method !== "POST") return pageFor(name, state);

    const sent: Submission = { typed: await readForm(context, exchange), wasTaken: false };
    if (state.state !== "open") return pageFor(name, state, sent);
    try {
      const parts = answerIn(state.question, sent.typed);
      const fault = findNonJson(parts, settings.limits.jsonDepth);
      if (fault) throw new A2AError("INVALID_PARAMS", `Your answer ${fault.description}.`);
      sent.wasTaken = await linkAnswers.answer(link, parts);
    } catch (error) {
      if (!(error instanceof A2AError && error.code === "INVALID_PARAMS")) throw error;
      sent.problem = error.message;
    }
    state = await read();
    return pageFor(name, state, sent);
  } catch (thrown) {
    const { code, message } = service.explain(thrown);
    const title = code === "TASK_NOT_FOUND" ? "There is no question here" : "That did not work";
    return linkPage(ERROR_MAPPING[code].http, title, html`<p>${message}</p>`, "bad");
  }
}

async function withFileLinks({ links }: Files, state: LinkState, site: string): Promise<LinkState> {
  if (state.state !== "answered") return links.linked(state, () => site, { anywhere: true });
  return { ...state, question: (await links.linked({ parts: state.question }, () => site)).parts };
}

async function readForm({ settings: { limits } }: HttpContext, exchange: Exchange): Promise<URLSearchParams> {
  if (essence(exchange.headers.get("content-type") ?? "") !== "application/x-www-form-urlencoded")
    throw new A2AError("CONTENT_TYPE_NOT_SUPPORTED", 'Send the form\'s fields, such as "approved=true".');
  const bytes = await readBytes(exchange, { ...limits, requestBytes: Math.min(limits.requestBytes, MAX_FORM_BYTES) });
  return new URLSearchParams(new TextDecoder().decode(bytes));
}

function pageFor(name: string, state: LinkState, sent?: Submission): Reply {
  const late = sent && !sent.wasTaken ? html`<p role="alert">What you have just sent did not count.</p>` : "";
  switch (state.state) {
    case "open": {
      const { question, deadline } = state;
      const preface = question.preface?.flatMap(({ text }) => text ?? []).join("\n");
      const problem = sent?.problem ?? (sent && preface);
      const content = html`${quoted(sent ? question.parts : [...(question.preface ?? []), ...question.parts])}
<small>Answer by ${timeOf(deadline)}.</small>${problem && html`<p role="alert">${problem}</p>`}
${formFor(question, sent?.typed ?? new URLSearchParams())}`;
      return linkPage(
        sent ? 400 : 200,
        `${name} ${question.kind === "approve" ? "asks for your approval" : "has a question"}`,
        content,
      );
    }
    case "answered": {
      const { approved, at, byLink, question, answer } = state;
      const title = approved === undefined ? "Answered" : approved ? "Approved" : "Rejected";
      // What someone else has answered is not for whoever holds the link.
      const own = byLink && approved === undefined ? html`<p>The answer:</p>${quoted(answer)}` : "";
      const how = byLink ? "with this link" : "in another way";
      const content = html`${late}${quoted(question)}${own}<small>${title} ${how} on ${timeOf(at)}. You can close this page.</small>`;
      return linkPage(late ? 409 : 200, title, content, approved === false ? "bad" : "good");
    }
    case "held":
      return linkPage(
        409,
        "Not now",
        html`${late}<p>${name} has stopped this task for its operator. Try this link again later.</p>`,
      );
    case "timed-out":
      return linkPage(
        410,
        "This question has expired",
        html`${late}<p>Nobody had answered by ${timeOf(state.at)}.</p>`,
      );
    case "withdrawn": {
      const why = html`<p>Its task has ended or no longer needs it, or its words have changed. If ${name} asks again, you get a new link.</p>`;
      return linkPage(
        410,
        "This question was withdrawn",
        html`${sent ? html`<p role="alert">Your answer did not count.</p>` : ""}${why}`,
      );
    }
  }
}
