/** Keeps the second click of a double click from answering a question that has just taken the first one's place. */
import { useEffect, useState } from "react";
import { create } from "zustand";

/** Longer than the slowest double click that systems allow by default, which is 500 ms. */
const GUARD_MS = 700;

const useAnswerCount = create(() => 0);

/** Disarms every question for a moment, as the list is about to move. */
export function noteAnswer(): void {
  useAnswerCount.setState((count) => count + 1, true);
}

interface Guard {
  /** False for a moment after the question appears or its words change, and after any question is answered. */
  isArmed: boolean;
  /** Ends that moment. A person who types into a question has seen it. */
  arm(): void;
  /** Calls `answer` if the question is armed. */
  fire(answer: () => void): void;
}

export function useGuard(wording: string): Guard {
  const moment = `${useAnswerCount()} ${wording}`;
  const [armedAt, setArmedAt] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedAt(moment), GUARD_MS);
    return () => clearTimeout(timer);
  }, [moment]);
  const isArmed = armedAt === moment;
  return {
    isArmed,
    arm: () => setArmedAt(moment),
    fire(answer) {
      if (!isArmed) return;
      noteAnswer();
      answer();
    },
  };
}
