import { Search } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { navigate, useSearch } from "wouter/use-browser-location";
import type { Board } from "../../src/app/operations/board.ts";
import type { Filters } from "./lanes.ts";

export const NO_FILTERS: Filters = { q: "", show: "", label: "", repo: "" };

/** The filters are kept in the URL, so that Back and bookmarks restore the view. */
export function useFilters(): [Filters, (filters: Filters) => void] {
  const current = new URLSearchParams(useSearch());
  const read = (name: string): string => current.get(name) ?? "";
  const write = (filters: Filters): void => {
    const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value));
    navigate(query.size > 0 ? `/?${query}` : "/", { replace: true });
  };
  return [{ q: read("q"), show: read("show"), label: read("label"), repo: read("repo") }, write];
}

interface ToolbarProps {
  filters: Filters;
  labels: readonly string[];
  repos: Board["repos"];
  onChange(filters: Filters): void;
  children: ReactNode;
}

export function Toolbar({ filters, labels, repos, onChange, children }: ToolbarProps): ReactElement {
  const select = (name: keyof Filters, label: string, all: string, values: readonly string[]): ReactElement => (
    <select
      aria-label={label}
      value={filters[name]}
      onChange={(event) => onChange({ ...filters, [name]: event.target.value })}
    >
      <option value="">{all}</option>
      {[...new Set([...values, filters[name]])].filter(Boolean).map((value) => (
        <option key={value} value={value}>
          {name === "show" ? `Only ${value}` : value}
        </option>
      ))}
    </select>
  );
  const names = repos.map((repo) => repo.name);
  return (
    <search className="toolbar">
      <div className="toolbar-search">
        <Search size={15} />
        <input
          type="search"
          aria-label="Search all issues"
          placeholder="Search all issues"
          value={filters.q}
          onChange={(event) => onChange({ ...filters, q: event.target.value })}
        />
        <kbd>/</kbd>
      </div>
      {select("show", "Show", "All issues", ["running", "waiting"])}
      {(labels.length > 0 || filters.label) && select("label", "Label", "Any label", labels)}
      {names.length > 1 && select("repo", "Repository", "All repositories", names)}
      <p className="toolbar-count">{children}</p>
    </search>
  );
}
