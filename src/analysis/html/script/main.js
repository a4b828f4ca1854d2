// The page's frame: its title, notices, views and theme.
import {timelineKeys} from "commands";
import {byId, element, handleKey} from "dom";
import {drawFlames, hasFlames} from "flame";
import {listedRows, plotRows} from "rows";
import {drawSummary} from "summary";
import {reader} from "table";
import {drawTables} from "tables";
import {shortened} from "text";
import {drawTimeline} from "timeline";
import {hideTooltip} from "tooltip";
import {facts, report} from "trace";
import {drawTraffic, hasTraffic} from "traffic";
import {change, link, onChange, redrawSoon, view} from "view";

const SECTIONS = {summary: drawSummary, timeline: drawTimeline, flame: drawFlames,
                  traffic: drawTraffic, tables: drawTables};

const hasTimeline = listedRows().length + plotRows.length > 0;

/** @type {{key: string, title: string, sections: (keyof SECTIONS)[], focus: string}[]} */
const views = [
    {key: "summary", title: "Summary", sections: hasTimeline ? ["summary", "timeline"] : ["summary"], focus: ""},
    {key: "timeline", title: "Timeline", sections: ["timeline"], focus: "#panes"},
    {key: "flame", title: "Flame graph", sections: ["flame"], focus: ".flames [tabindex='0']"},
    {key: "traffic", title: "Traffic", sections: ["traffic"], focus: "#matrix"},
    {key: "tables", title: "Tables", sections: ["tables"], focus: "#table-key"}];
/** @type {Record<string, boolean>} */
const isOffered = {summary: true, timeline: hasTimeline, flame: hasFlames, traffic: hasTraffic, tables: true};
const offered = views.filter(({key}) => isOffered[key]);
const tabs = offered.map(one => Object.assign(link(one.title, () => ({view: one.key})),
                                              {title: `Key: ${views.indexOf(one) + 1}`}));

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => view.theme ? view.theme === "dark" : prefersDark.matches;
const currentView = () => offered.find(({key}) => key === view.view) ?? offered[0];

export function draw() {
    const current = currentView(), isNew = document.body.dataset.view !== current.key;

    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    document.body.dataset.view = current.key;
    byId("theme").textContent = isDark() ? "Light" : "Dark";
    for (const [i, tab] of tabs.entries())
        tab.ariaCurrent = offered[i] === current ? "page" : null;
    for (const id of /** @type {(keyof SECTIONS)[]} */ (Object.keys(SECTIONS)))
        byId(id).hidden = !current.sections.includes(id);
    current.sections.forEach(id => SECTIONS[id]());
    if (!isNew)
        return;
    hideTooltip();
    if (current.focus)
        /** @type {HTMLElement} */ (document.querySelector(current.focus)).focus({preventScroll: true});
}

const toggleTheme = () => change({theme: isDark() ? "light" : "dark"});
const showKeys = () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();

addEventListener("keydown", event => {
    if (event.target instanceof HTMLInputElement && event.target.type === "search") {
        handleKey(event, {ArrowDown: () => byId(view.view === "tables" ? "table-key" : "panes").focus()});
        return;
    }
    handleKey(event, {
        ...currentView().sections.includes("timeline") ? timelineKeys : {},
        ...Object.fromEntries(offered.map(one => [views.indexOf(one) + 1, () => change({view: one.key})])),
        "/": () => byId(view.view === "tables" ? "filter" : "find").focus(),
        "?": showKeys, d: toggleTheme
    });
});

const [run] = report.answers, command = String(reader(run, "command")(run.rows[0]) ?? "tare report");
const notices = [run.title !== "Run" && run.title, facts.gaps, ...new Set(facts.notices),
                 !hasTimeline && "The trace has no regions, OpenMP or MPI, so there is no timeline"]
    .filter(Boolean).map(String);

document.title = byId("title").textContent = shortened(command, 120);
byId("notices").append(...notices.map(text => element("li", {}, text)));
byId("notices").hidden = !notices.length;
byId("views").append(...tabs);
byId("theme").onclick = toggleTheme;
byId("show-keys").onclick = showKeys;
prefersDark.onchange = redrawSoon;
addEventListener("resize", redrawSoon);
new ResizeObserver(redrawSoon).observe(byId("rows"));
onChange(draw);
draw();
