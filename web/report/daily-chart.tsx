import type { ReactElement } from "react";
import type { Report } from "../../src/app/operations/report.ts";
import "./daily-chart.css";

const HEIGHT = 100;

export function DailyChart({ days }: { days: Report["throughput"]["by_day"] }): ReactElement {
  const most = Math.max(...days.map(({ merged }) => merged));
  return (
    <div className="report-panel daily-chart">
      <h2>Merged each day</h2>
      <p className="report-note">The busiest day had {most}.</p>
      <svg
        role="img"
        aria-label="Issues merged each day. The numbers follow as a table."
        viewBox={`0 0 ${days.length} ${HEIGHT}`}
        preserveAspectRatio="none"
      >
        {days.map(({ date, merged }, index) => {
          const height = (HEIGHT * merged) / most;
          return (
            <rect key={date} x={index + 0.15} y={HEIGHT - height} width={0.7} height={height}>
              <title>{`${date}: ${merged}`}</title>
            </rect>
          );
        })}
      </svg>
      <p className="daily-chart-axis report-note">
        <span>{days[0]?.date}</span>
        <span>Today</span>
      </p>
      <details>
        <summary>Show the numbers</summary>
        <table>
          <thead>
            <tr>
              <th scope="col">Day</th>
              <th scope="col">Merged</th>
            </tr>
          </thead>
          <tbody>
            {days.map(({ date, merged }) => (
              <tr key={date}>
                <th scope="row">{date}</th>
                <td>{merged}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </details>
    </div>
  );
}
