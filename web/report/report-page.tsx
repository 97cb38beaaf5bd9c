import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn, TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";
import { useSearchParams } from "wouter";
import type { Report } from "../../src/app/operations/report.ts";
import { outlineOf } from "../../src/domain/report/outline.ts";
import { DEFAULT_DAYS } from "../../src/domain/report/period.ts";
import { FEW_NOTE } from "../../src/domain/report/wording.ts";
import { plural } from "../../src/domain/text/format.ts";
import { getJson } from "../api.ts";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/empty.tsx";
import { useBoard } from "../queries.ts";
import { usePageTitle } from "../shell/attention.ts";
import { BarTable } from "./bar-table.tsx";
import { DailyChart } from "./daily-chart.tsx";
import "./report-page.css";

const PERIODS = [7, DEFAULT_DAYS, 90, 365].map(String);
/** The live connection refreshes it when an issue changes. This is for the day that ends meanwhile. */
const FRESH_MS = 300_000;

export function ReportPage(): ReactElement {
  const [search, setSearch] = useSearchParams();
  const repos = useBoard().data?.repos.map(({ name }) => name) ?? [];
  const repo = search.get("repo") ?? repos[0];
  const days = search.get("days") ?? String(DEFAULT_DAYS);
  const choose = (key: string, value: string): void => setSearch({ ...Object.fromEntries(search), [key]: value });
  const { data, error, isPlaceholderData, refetch } = useQuery({
    queryKey: ["report", repo, days],
    queryFn: ({ signal }) => getJson<Report>(`/api/report?${new URLSearchParams({ repo: repo ?? "", days })}`, signal),
    enabled: repo !== undefined,
    placeholderData: keepPreviousData,
    staleTime: FRESH_MS,
    refetchInterval: FRESH_MS,
  });
  usePageTitle();

  return (
    <div className="page report">
      <div className="report-heading">
        <h1>Report</h1>
        {repos.length > 1 && (
          <select aria-label="Repository" value={repo} onChange={({ target }) => choose("repo", target.value)}>
            {repos.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <select aria-label="Period" value={days} onChange={({ target }) => choose("days", target.value)}>
          {[...new Set([...PERIODS, days])].map((period) => (
            <option key={period} value={period}>
              Last {period === "1" ? "day" : `${period} days`}
            </option>
          ))}
        </select>
      </div>
      <p className="muted" role="status">
        {data && !isPlaceholderData
          ? `Issues that finished since ${data.since} (UTC), and those still open.`
          : !error && "Reading the journals…"}
      </p>
      {error ? (
        <Empty
          icon={TriangleAlert}
          title="The report could not be made"
          action={<Button onClick={() => void refetch()}>Try again</Button>}
        >
          {error.message}
        </Empty>
      ) : (
        data && <Figures report={data} />
      )}
    </div>
  );
}

function Figures({ report }: { report: Report }): ReactElement {
  const outline = outlineOf(report);
  if (!outline) {
    return (
      <Empty icon={ChartColumn} title="Nothing to report">
        No issue was in the pipeline in {report.days === 1 ? "the last day" : `these ${plural(report.days, "day")}`}.
      </Empty>
    );
  }
  return (
    <>
      <dl className="report-headlines">
        {outline.headlines.map(({ label, value, detail }) => (
          <div key={label} className="report-panel">
            <dt className="muted">{label}</dt>
            <dd className="report-figure">{value}</dd>
            <dd className="report-note">{detail}</dd>
          </div>
        ))}
      </dl>
      {outline.flagged && <p className="report-note report-few">{FEW_NOTE}</p>}
      {report.throughput.merged > 0 && <DailyChart days={report.throughput.by_day} />}
      {outline.tables.map((table) => (
        <BarTable key={table.title} table={table} />
      ))}
    </>
  );
}
