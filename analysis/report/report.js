// The page of `rivno report`, from the top: the diagnosis, any comparison, and one report in detail.

const MOST_TABLE_ROWS = 20;

const runSeconds = (report) => sum(report.runs.map((run) => run.seconds));
const wholeAccount = (report) => summed(report.runs.map((run) => run.account));
const fileLabel = (report) => report.file + (report.simulated ? " (simulated)" : "");

function shortTable(headings, rows) {
  const more = rows.length - MOST_TABLE_ROWS;
  return [table(headings, rows.slice(0, MOST_TABLE_ROWS)), more > 0 && note(`And ${formatCount(more)} shorter ones.`)];
}

// What make(choice) gives, under a menu of the labels if there is a choice.
function chooser(title, labels, make) {
  const holder = element("div", {}, make(0));
  if (labels.length < 2) return holder;
  const menu = element("select", {}, labels.map((label) => element("option", {}, label)));
  menu.onchange = () => holder.replaceChildren(element("div", {}, make(menu.selectedIndex)));
  return [element("p", {}, element("label", {}, `${title} `, menu)), holder];
}

// A sentence whose flags stand out, and are not broken at their hyphens.
function withFlags(text) {
  const flag = (name) => element("code", { style: "white-space: nowrap" }, name);
  return text.split(/(?<= )(--[a-z-]{2,20}(?:=[\w-]{1,20})?)/).map((words, i) => (i % 2 ? flag(words) : words));
}

function diagnosis(report) {
  const finding = ({ headline, cost, steps, remedy }, place) =>
    element("div", { class: place === 0 ? "callout bad" : "callout" },
      element("p", {}, element("b", {}, headline), " ", cost),
      element("ul", { style: "margin: 4px 0" }, steps.map((step) => element("li", {}, withFlags(step)))),
      element("p", {}, element("b", {}, "Remedy: "), withFlags(remedy)));
  const summary = [element("b", {}, `${fileLabel(report)}: `), report.summary];
  return element("div", { style: "margin-bottom: 28px" },
    element("p", { class: report.healthy ? "callout good" : "" }, summary), report.findings.map(finding));
}

function comparison(reports) {
  const longest = largest(reports.map(runSeconds));
  const row = (report) => {
    const account = wholeAccount(report);
    return [fileLabel(report), formatCount(report.runs[0].ranks.length), formatCount(report.runs[0].workers),
      report.options.balance, formatSeconds(runSeconds(report)),
      ratio(runSeconds(reports[0]), runSeconds(report)).toFixed(2), shareOf(account, useful(account)).toFixed(2)];
  };
  const bar = (report) => ({
    label: report.file.split("/").at(-1),
    account: wholeAccount(report),
    length: ratio(runSeconds(report), longest),
  });
  return part("Comparison",
    reports.slice(1).map((report) => element("p", {}, withFlags(report.comparison.join(" ")))),
    table(["Report", "Ranks", "Workers", "Strategy", "Time in runs", "Speed-up", "Efficiency"], reports.map(row)),
    accountLegend(), accountBars(reports.map(bar)), note("A bar's length is its time in runs, against the longest."));
}

function programPart(report) {
  const run = ({ name, count, seconds, parallelEfficiency }) =>
    [name, formatCount(count), formatSeconds(seconds), formatPercent(ratio(seconds, report.seconds)), parallelEfficiency?.toFixed(2) ?? "unknown"];
  const region = ([name, count, seconds, rank]) =>
    [name, formatCount(count), formatSeconds(seconds), formatPercent(ratio(seconds, report.seconds)), rank];
  const flags = Object.entries(report.options).map(([name, value]) => `${name} ${value}`);
  return part("Runs and regions",
    element("p", {}, `${report.program} took ${formatSeconds(report.seconds)}, of which ${formatSeconds(report.betweenSeconds)} `,
      `(${formatPercent(ratio(report.betweenSeconds, report.seconds))}) passed between runs.`),
    note(`Settings: ${flags.join(", ")}.`),
    shortTable(["Run", "Count", "Time", "Of the program", "Efficiency"], [...report.unfinished, ...report.runs].map(run)),
    report.regions.length > 0 &&
      shortTable(["Region", "Count", "Time", "Of the program", "On rank"], report.regions.map(region)));
}

function accountPart(run) {
  const { account } = run;
  const cells = (format) => account.slice(0, FOREIGN + 1).map(format);
  const busy = run.ranks.map((row, rank) => [shareOf(row, useful(row)), rank]).filter(([, rank]) => run.ranks[rank][AVAILABLE] > 0);
  busy.sort(([a], [b]) => b - a);
  const extreme = ([share, rank]) => `rank ${rank} (${formatPercent(share)})`;
  const device = ({ name, items, account: row }) => ({ label: name, detail: `${name}, items: ${formatCount(items)}`, account: row });
  return part(`The account of '${run.name}'`,
    figures([
      [run.count > 1 ? `in ${formatCount(run.count)} runs` : "run time", formatSeconds(run.seconds)],
      ["on a quiet machine", formatSeconds(run.quietSeconds)],
      ["ranks", formatCount(run.ranks.length)],
      ["workers", formatCount(run.workers)],
      ["load balance", run.loadBalance.toFixed(2)],
      ["× communication efficiency", run.communicationEfficiency.toFixed(2)],
      ["= parallel efficiency", run.parallelEfficiency.toFixed(2)],
    ]),
    accountLegend(),
    accountBars([{ label: "all workers", account }, ...(run.devices.length > 1 ? run.devices.map(device) : [])]),
    table(["", ...data.parts, "foreign load"], [
      ["Share", ...cells((seconds) => formatPercent(shareOf(account, seconds)))],
      ["Sum", ...cells((seconds) => formatSeconds(seconds))],
    ]),
    busy.length > 1 && [
      heading("Rank by rank"),
      chooser("Order:", run.ranks.length > 32 ? ["by rank", "busiest first"] : [""], (choice) => rankBars(run, choice === 1)),
      note(`The most productive is ${extreme(busy[0])}, and the least ${extreme(busy.at(-1))}.`,
        run.ranks.length > 256 && ` A row is the mean of ${Math.ceil(run.ranks.length / 256)} ranks.`),
    ]);
}

function costPart(run) {
  const piece = ({ seconds, items, from, rank, divisible }) => [
    formatSeconds(seconds), formatPercent(ratio(seconds * run.count, run.seconds)), formatCount(items),
    run.sized ? `${(100 * from).toFixed(2)}%` : "unknown", rank, divisible ? "yes" : "no",
  ];
  return part("Cost along the items",
    largest(run.profile) > 0
      ? [costChart(run), note("Productive time, from the first item to the last.", notablePieces(run).length > 0 && " ▼ marks a piece that took over 5% of a run.")]
      : note("This run has no cost profile: its pieces have no place along one interval."),
    run.longest.length > 0 && [
      heading("The longest pieces"),
      table(["Time", "Of a run", "Items", "Place", "Rank", "Divisible"], run.longest.slice(0, 5).map(piece)),
    ]);
}

function loanPart(run) {
  const title = "Who stole from whom";
  if (run.loans.length === 0) return part(title, note("No rank took work from another."));
  const lenders = run.ranks.map((_, rank) => ({ rank, loans: 0, thieves: 0 }));
  for (const [lender, , count] of run.loans) {
    lenders[lender].loans += count;
    lenders[lender].thieves += 1;
  }
  const all = sum(lenders.map(({ loans }) => loans));
  const top = lenders.filter(({ loans }) => loans > 0).sort((a, b) => b.loans - a.loans).slice(0, 10);
  const row = ({ rank, loans, thieves }) => [`rank ${rank}`, formatCount(loans), formatPercent(loans / all), formatCount(thieves)];
  return part(title,
    element("div", { style: "display: flex; flex-wrap: wrap; gap: 0 48px; align-items: flex-start" },
      loanMatrix(run), table(["Lent most", "Loans", "Of all", "Thieves"], top.map(row))));
}

function details(report) {
  const missing = report.simulated ? "A simulated run has no trace."
    : "For a timeline, run the program with --trace=FILE, and give that file to rivno report with --trace.";
  return [
    part("Timeline", report.trace ? timeline(report.trace) : note(missing)),
    programPart(report),
    report.runs.length > 0 && chooser("The run to show below:", report.runs.map((run) => run.name), (choice) =>
      [accountPart, costPart, loanPart].map((make) => make(report.runs[choice]))),
  ];
}

document.body.append(element("main", {},
  element("section", { id: "diagnosis" }, data.reports.map(diagnosis)),
  data.reports.length > 1 && data.reports.every((report) => report.runs.length > 0) && comparison(data.reports),
  chooser("The report to show below:", data.reports.map(fileLabel), (choice) => details(data.reports[choice]))));
