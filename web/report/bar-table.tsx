import { type ReactElement, useId } from "react";
import type { Table } from "../../src/domain/report/outline.ts";
import "./bar-table.css";

/** A table whose first figure is also drawn as a bar. The bars repeat the text, so screen readers skip them. */
export function BarTable({ table: { title, note, columns, rows } }: { table: Table }): ReactElement {
  const heading = useId();
  const largest = Math.max(...rows.map(({ size }) => size ?? 0)) || 1;
  return (
    <div className="report-panel">
      <h2 id={heading}>{title}</h2>
      <p className="report-note">{note}</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: on a narrow screen it scrolls, which needs the focus. */}
      <section className="bar-table" aria-labelledby={heading} tabIndex={0}>
        <table aria-labelledby={heading}>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column} scope="col">
                  {column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ cells: [name, first, ...others], size, current }) => (
              <tr key={name} aria-current={current}>
                <th scope="row">{name}</th>
                <td>
                  <div className="bar-table-bar">
                    <span>{first}</span>
                    {size !== undefined && (
                      <svg aria-hidden="true" height="8">
                        <rect width={`${(100 * size) / largest}%`} height="8" rx="2" />
                      </svg>
                    )}
                  </div>
                </td>
                {others.map((cell, index) => (
                  <td key={columns[index + 2]}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </div>
  );
}
