import { createHash } from "node:crypto";
import type { Socket } from "node:net";
import { type JobAttempt, PgBoss } from "pg-boss";
import { z } from "zod";
import type { IssueRef } from "../../domain/issue.ts";
import { BAND_WIDTH, type Band, bandAt, priorityOf, rangeOf, SYNC } from "./bands.ts";

/** One attempt at a job. Once another worker has the job, calls with this ticket have no effect. */
export interface Ticket extends JobAttempt {
  issue: IssueRef;
  band: Band;
}

/** The job counts of one band of one repository, over the whole fleet. */
export interface BandCounts {
  repo: string;
  band: Band;
  running: number;
  ready: number;
  /** The time until the first timer of any kind is due, and until the first retry. */
  timerInMs: number | null;
  retryInMs: number | null;
}

export interface Timer {
  kind: "retry" | "poll";
  inMs: number;
}

/** The sockets to Postgres, which a stopping process breaks if the server keeps it waiting. */
export interface Link {
  openSocket(): Socket;
  waitFor(work: Promise<void>): Promise<void>;
}

const SCHEMA = "hydraflow_jobs";
const CHANNEL = "hydraflow_jobs";
const DAY_SECONDS = 86_400;

const COUNT_JOBS = `
  select name, priority / ${BAND_WIDTH} as band,
    count(*) filter (where state = 'active')::int as running,
    count(*) filter (where state < 'active' and due <= 0)::int as ready,
    min(due) filter (where due > 0) as "timerInMs",
    min(due) filter (where due > 0 and data ->> 'timer' = 'retry') as "retryInMs"
  from ${SCHEMA}.job, lateral (select extract(epoch from start_after - now())::float8 * 1000 as due) as _
  where name = any($1) and state <= 'active'
  group by 1, 2`;

// One statement, because pg-boss cannot make the deletion of one job depend on still holding another.
const DELETE_QUEUED = `
  delete from ${SCHEMA}.job as queued
  using ${SCHEMA}.job as held, unnest($1::text[], $2::uuid[], $3::int[]) as ticket(name, id, attempt)
  where (held.name, held.id, held.retry_count, held.state) = (ticket.name, ticket.id, ticket.attempt, 'active')
    and (queued.name, queued.singleton_key) = (held.name, held.singleton_key) and queued.state < 'active'
  returning held.id`;

// pg-boss puts a job in `retry` when its heartbeats stop.
const REQUEUE_ABANDONED = `
  update ${SCHEMA}.job set priority = $2::int + priority % ${BAND_WIDTH}
  where name = any($1) and state = 'retry' and priority < $2::int`;

const countsSchema = z.object({
  name: z.string(),
  band: z.number(),
  running: z.number(),
  ready: z.number(),
  timerInMs: z.number().nullable(),
  retryInMs: z.number().nullable(),
});
const deletedSchema = z.object({ id: z.string() });
const dataSchema = z.object({ number: z.number() });

/** The fleet's jobs in pg-boss: a queue for each repository, in which an issue has at most one active job. */
export class Jobs {
  readonly #boss: PgBoss;
  readonly #repos: ReadonlyMap<string, string>;
  readonly #leaseSeconds: number;
  readonly #link: Link | undefined;
  readonly #created = new Set<string>();
  #listener: { close(): Promise<void> } | undefined;

  constructor(url: string, repos: readonly string[], leaseSeconds: number, link?: Link) {
    this.#repos = new Map(repos.map((repo) => [queueOf(repo), repo]));
    this.#leaseSeconds = leaseSeconds;
    this.#link = link;
    const sweepSeconds = Math.ceil(leaseSeconds / 10);
    const connection = { connectionString: url, application_name: "hydraflow jobs", max: 3, keepAlive: true };
    this.#boss = new PgBoss({
      ...connection,
      // An unresponsive connection must time out, or it would block every later query.
      ...{ query_timeout: leaseSeconds * 1000, stream: link?.openSocket },
      schema: SCHEMA,
      schedule: false,
      superviseIntervalSeconds: sweepSeconds,
      monitorIntervalSeconds: sweepSeconds,
    });
  }

  /** `onChange` is called when any process calls `notify`, and after a reconnection, which may have missed some. */
  async open(onChange: () => void, onError: (error: unknown) => void): Promise<void> {
    await this.#boss.on("error", onError).start();
    for (const repo of this.#repos.values()) await this.#ensureQueue(repo);
    this.#listener = await this.#boss.getDb().listen?.(CHANNEL, onChange, onChange);
  }

  close(): Promise<void> {
    const closing = Promise.resolve(this.#listener?.close()).then(() => this.#boss.stop({ graceful: false }));
    return this.#link?.waitFor(closing) ?? closing;
  }

  async notify(): Promise<void> {
    await this.#boss.getDb().executeSql(`notify ${CHANNEL}`);
  }

  /** A timer is sent as a delay, so that machines' clocks need not agree. */
  async send({ repo, number }: IssueRef, band: Band, timer?: Timer): Promise<void> {
    await this.#ensureQueue(repo);
    const startAfter = Math.max(Math.ceil(timer?.inMs ?? 0), 0) / 1000;
    const options = { singletonKey: String(number), priority: priorityOf(band, number), startAfter };
    await this.#boss.send(queueOf(repo), { number, timer: timer?.kind }, options);
  }

  async fetch(repo: string, band: Band): Promise<Ticket | undefined> {
    const [job] = await this.#boss.fetch(queueOf(repo), rangeOf(band));
    return job && { id: job.id, retryCount: job.retryCount, band, issue: { repo, ...dataSchema.parse(job.data) } };
  }

  /** Sends a heartbeat. Returns false if the job is no longer ours. */
  async renew(ticket: Ticket): Promise<boolean> {
    return (await this.#boss.touch(queueOf(ticket.issue.repo), ticket)).affected > 0;
  }

  /** The journal is the record, so a finished job is not kept. */
  async remove(ticket: Ticket): Promise<void> {
    await this.#boss.deleteJob(queueOf(ticket.issue.repo), ticket);
  }

  /**
   * Deletes the jobs queued for the same issues as these tickets, and returns the tickets that had any. The caller must
   * wake those jobs.
   */
  async deleteQueuedBehind(tickets: readonly Ticket[]): Promise<Ticket[]> {
    if (tickets.length === 0) return [];
    const columns = [
      tickets.map(({ issue }) => queueOf(issue.repo)),
      tickets.map(({ id }) => id),
      tickets.map(({ retryCount }) => retryCount),
    ];
    const { rows } = await this.#boss.getDb().executeSql(DELETE_QUEUED, columns);
    const ids = new Set(rows.map((row) => deletedSchema.parse(row).id));
    return tickets.filter(({ id }) => ids.has(id));
  }

  /** Requeues the jobs of unresponsive workers as syncs, so that taking over an issue never waits for a slot. */
  async requeueAbandoned(): Promise<void> {
    await this.#boss.getDb().executeSql(REQUEUE_ABANDONED, [[...this.#repos.keys()], rangeOf(SYNC).minPriority]);
  }

  /** One query for all the repositories, so that those with nothing to do cost nothing. */
  async countByBand(): Promise<BandCounts[]> {
    const { rows } = await this.#boss.getDb().executeSql(COUNT_JOBS, [[...this.#repos.keys()]]);
    return rows.flatMap((row) => {
      const { name, band: index, ...counts } = countsSchema.parse(row);
      const [repo, band] = [this.#repos.get(name), bandAt(index)];
      return repo !== undefined && band ? [{ repo, band, ...counts }] : [];
    });
  }

  async #ensureQueue(repo: string): Promise<void> {
    if (this.#created.has(repo)) return;
    await this.#boss.createQueue(queueOf(repo), {
      policy: "singleton",
      heartbeatSeconds: this.#leaseSeconds,
      // The pipeline limits its own attempts and time. pg-boss retries a job only when its worker stops responding.
      retryLimit: 1_000_000,
      retryDelay: 0,
      expireInSeconds: 14 * DAY_SECONDS,
      retentionSeconds: 3650 * DAY_SECONDS,
    });
    this.#created.add(repo);
  }
}

/** pg-boss allows few characters in a queue's name. */
function queueOf(repo: string): string {
  return `repo-${createHash("sha256").update(repo).digest("hex").slice(0, 16)}`;
}
