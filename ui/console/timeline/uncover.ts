const MARGIN = 40;

/** A ref for the inspector. It lies over the timeline, so whenever it grows, the page scrolls the selected row clear of it. */
export function uncoverSelectedRow(inspector: HTMLElement): () => void {
  const observer = new ResizeObserver(() => {
    const row = inspector.parentElement?.querySelector('[role="treeitem"][aria-selected="true"]');
    if (!row) return;
    const { bottom, height } = inspector.getBoundingClientRect();
    const overlap = row.getBoundingClientRect().bottom + MARGIN - (Math.min(bottom, innerHeight) - height);
    if (overlap > 0) scrollerOf(inspector).scrollBy(0, overlap);
  });
  observer.observe(inspector);
  return () => observer.disconnect();
}

function scrollerOf({ parentElement: parent }: Element): Element {
  if (!parent) return document.documentElement;
  return /auto|scroll/.test(getComputedStyle(parent).overflowY) ? parent : scrollerOf(parent);
}
