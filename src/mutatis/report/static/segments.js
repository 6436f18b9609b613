// The list of segments that the report and the review page share.
// Users' text enters the page only as text nodes.
"use strict";

const ROWS_AT_ONCE = 40;
const RIGHT_TO_LEFT = ["Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Syrc", "Thaa"];
const CODE = /([%{<$][!-~]*[\w}>@])/;
const FILTERS = {
  "All": () => true,
  "Untranslated": (translation) => translation.error !== null,
  "Failed checks": (translation) => translation.findings.length > 0,
  "To review": (translation) => translation.needs_review && translation.error === null,
  "Reused": (translation) => translation.reused,
};

/** An element from "tag.class.class", its properties and its children. Falsy children are skipped. */
function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function languagePair({ source, target }) {
  const names = new Intl.DisplayNames("en", { type: "language" });
  return source && target ? `${names.of(source)} → ${names.of(target)}` : "";
}

/** `lang` and `dir` for a language. Guessing by the first letter fails on "%s ..." in Arabic. */
function writing(language) {
  if (!language) return { dir: "auto" };
  const script = new Intl.Locale(language).maximize().script;
  return { lang: language, dir: RIGHT_TO_LEFT.includes(script) ? "rtl" : "ltr" };
}

/** Nodes for a text. Among right-to-left letters, "%1$s" would otherwise show as "1$s%". */
function phrase(text, { dir }) {
  if (dir === "ltr") return [text];
  return text.split(CODE).map((part, i) => (i % 2 ? element("bdi", { dir: "ltr" }, part) : part));
}

function textBlock(text, script) {
  return element("div.text", script, phrase(text, script));
}

function findingLabel({ check, message, hard }) {
  return element(`b.check.${hard ? "bad" : "doubtful"}`, { title: message }, check);
}

function findingNodes(findings) {
  return findings.map((finding) => element("p.finding", {}, findingLabel(finding), " ", finding.message));
}

function scoreBadge({ score, error }, calibrated) {
  if (error !== null) return element("span.score.bad", { title: "Untranslated" }, "!");
  if (score === null) return element("span.score", { title: "No score" }, "–");
  if (!calibrated) return element("span.score", { title: "Uncalibrated score" }, score.toFixed(0));
  const band = score < 40 ? "bad" : score < 70 ? "doubtful" : "good";
  return element(`span.score.${band}`, { title: "Score" }, score.toFixed(0));
}

class SegmentList {
  #rows = [];
  #drawn = 0;
  #filter = "All";
  #severalFiles = false;
  /** The rows that pass the filter and the search, in order. */
  visible = [];

  constructor(container, { source, target, calibrated }) {
    this.calibrated = calibrated;
    this.source = writing(source);
    this.target = writing(target);
    this.filters = element("div.filters", { role: "group", ariaLabel: "Show" });
    this.search = element("input", {
      type: "search", placeholder: "Search", ariaLabel: "Search", oninput: () => this.redraw(),
    });
    this.order = element("select", { ariaLabel: "Order", onchange: () => this.redraw() },
      new Option("Worst first"), new Option("File order"));
    this.toolbar = element("div.toolbar", {}, this.filters, this.search, this.order);
    this.list = element("ol.segments");
    this.end = element("p.end.muted");
    const scores = calibrated
      ? "Scores estimate quality from 0 to 100, calibrated on your memory."
      : "Scores are uncalibrated: trust their order, not their size. “mutatis adapt” calibrates them.";
    container.replaceChildren(this.toolbar, element("p.legend.muted", {}, scores), this.list, this.end);
    this.nearEnd = new IntersectionObserver(
      (entries) => entries.at(-1).isIntersecting && this.#drawUpTo(this.#drawn + ROWS_AT_ONCE),
      { rootMargin: "1500px" });
  }

  show(rows) {
    this.#rows = rows;
    this.#severalFiles = rows.some((row) => row.file !== rows[0].file);
    this.#filter = "All";
    this.search.value = "";
    this.redraw();
  }

  redraw() {
    const query = this.search.value.toLowerCase();
    const found = ({ file, place, segment, translation }) =>
      [translation.source, translation.text, segment.context, place, this.#severalFiles ? file : ""]
        .some((text) => text.toLowerCase().includes(query));
    this.visible = this.#rows.filter((row) => FILTERS[this.#filter](row.translation) && found(row));
    if (this.order.selectedIndex === 1) this.visible.sort((a, b) => a.number - b.number);
    this.drawFilters();
    this.list.replaceChildren();
    this.#drawn = 0;
    this.#drawUpTo(ROWS_AT_ONCE);
    this.end.textContent = this.visible.length ? "" : "No segments to show.";
    scrollTo(0, 0);
  }

  drawFilters() {
    this.filters.replaceChildren(...Object.entries(FILTERS).flatMap(([name, passes]) => {
      const count = this.#rows.filter((row) => passes(row.translation)).length;
      const pressed = name === this.#filter;
      if (!count && !pressed) return [];
      const onclick = () => {
        this.#filter = name;
        this.redraw();
        this.filters.querySelector("[aria-pressed=true]").focus();
      };
      return element("button", { ariaPressed: pressed, onclick },
        `${name} `, element("b", {}, count.toLocaleString("en")));
    }));
  }

  /** The element of the visible row at this position, if there is one. */
  cardAt(position) {
    this.#drawUpTo(position + 1);
    return this.list.children[position];
  }

  #drawUpTo(count) {
    if (count <= this.#drawn || this.#drawn === this.visible.length) return;
    const rows = this.visible.slice(this.#drawn, count);
    this.list.append(...rows.map((row) => this.card(row)));
    this.#drawn += rows.length;
    // Observing anew reports again, so drawing goes on until the end is out of sight.
    this.nearEnd.disconnect();
    this.nearEnd.observe(this.end);
  }

  card(row) {
    const { translation } = row;
    return element("li.segment", {},
      scoreBadge(translation, this.calibrated),
      this.#about(row),
      element("div.source", {}, textBlock(translation.source, this.source)),
      element("div.target", {}, this.translationNodes(row)),
      this.#matchNodes(translation),
      this.#candidateList(translation.candidates));
  }

  translationNodes({ translation }) {
    return [textBlock(translation.text, this.target), ...this.problemNodes(translation)];
  }

  problemNodes({ error, findings }) {
    const failure = error === null ? [] : [{ check: "untranslated", message: error, hard: true }];
    return findingNodes([...failure, ...findings]);
  }

  #about({ file, place, segment: { context, notes, count }, translation }) {
    const facts = [
      this.#severalFiles && file, place, context !== place && context,
      count !== null && `form for ${count}`, notes, translation.reused && "reused from the memory",
    ];
    return element("div.about.muted", {}, facts.filter(Boolean).map((fact) => element("bdi", {}, fact)));
  }

  #matchNodes({ matches: [match], changes, reused, text }) {
    if (!match || (reused && match.target === text)) return [];
    const tags = { same: "span", removed: "del", added: "ins" };
    const marked = changes.map(([kind, run]) => element(tags[kind], {}, phrase(run, this.source)));
    return element("div.match", {},
      element("span.similarity", { title: "The memory's closest pair" },
        element("b", {}, `${match.similarity}%`), match.corrected ? " corrected" : " match"),
      element("div.text", this.source, marked),
      textBlock(match.target, this.target));
  }

  #candidateList(candidates) {
    if (!candidates.length) return null;
    const label = `${candidates.length} other candidate${candidates.length > 1 ? "s" : ""}`;
    return element("details.candidates", {},
      element("summary.muted", {}, label),
      element("ol", {}, candidates.map(({ text, score, findings }) => element("li", {},
        element("span.muted", { title: "Score" }, score?.toFixed(0) ?? "–"),
        textBlock(text, this.target),
        element("span", {}, findings.map(findingLabel))))));
  }
}
