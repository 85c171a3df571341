/** The page's one script. It holds nothing from the document, and the page can be read without it. */
export const SCRIPT = `
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const blocks = JSON.parse(document.getElementById("llm").textContent);
const menu = document.getElementById("menu");
const narrow = matchMedia("(max-width: 860px)");
const fitMenu = () => (menu.open = !narrow.matches);
document.documentElement.classList.add("scripted");
narrow.addEventListener("change", fitMenu);
fitMenu();

async function copy(button, text) {
  button.dataset.label ??= button.textContent;
  let copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  if (!copied) {
    // A page that is served with no TLS has no clipboard object.
    const area = Object.assign(document.createElement("textarea"), { value: text, className: "offstage" });
    document.body.append(area);
    area.select();
    copied = document.execCommand("copy");
    area.remove();
    button.focus();
  }
  button.textContent = copied ? "Copied" : "Not copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

function showTab(button) {
  const { top } = button.getBoundingClientRect();
  const wanted = button.dataset.tab.replace("grpcurl", "curl");
  for (const panel of all(".code")) {
    const chosen = all("[data-tab]", panel).find((tab) => tab.dataset.tab.replace("grpcurl", "curl") === wanted);
    if (!chosen) continue;
    for (const tab of all("[data-tab]", panel)) tab.setAttribute("aria-pressed", tab === chosen);
    for (const pane of all("[data-pane]", panel)) pane.classList.toggle("other", pane.dataset.pane !== chosen.dataset.tab);
  }
  scrollBy(0, button.getBoundingClientRect().top - top);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("nav a")) fitMenu();
  const button = target.closest("button");
  if (!button) return;
  const { tab, llm } = button.dataset;
  if (tab) showTab(button);
  else if (llm) copy(button, llm.split(" ").map((at) => blocks[at]).join("\\n\\n") + "\\n");
  else copy(button, button.closest(".code").querySelector("[data-pane]:not(.other)").textContent);
});

document.getElementById("filter").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\\s+/);
  for (const link of all("nav a")) {
    link.hidden = !words.every((word) => (link.textContent + link.title).toLowerCase().includes(word));
  }
  for (const group of all("nav .group")) group.hidden = !group.querySelector("a:not([hidden])");
});

const reading = new IntersectionObserver((entries) => {
  const entry = entries.findLast(({ isIntersecting }) => isIntersecting);
  if (entry) for (const link of all("nav a")) link.ariaCurrent = link.hash === "#" + entry.target.id ? "location" : null;
}, { rootMargin: "-10% 0px -89% 0px" });
for (const section of all("main [id]")) reading.observe(section);
`;
