-- Each run's costliest kernel
SELECT run, name, short_name, calls, max(total_ns) / 1e6 AS total_ms, 100 * share AS percent
FROM runs JOIN kernels USING (run)
GROUP BY run
ORDER BY total_ms DESC;

-- A kernel on each architecture
SELECT min(short_name) AS kernel, arch, count(*) AS runs, median(mean_ns) / 1e3 AS typical_us
FROM runs JOIN kernels USING (run)
WHERE arch IS NOT NULL
GROUP BY kernels.kernel, arch
ORDER BY kernels.kernel, typical_us;

-- The slowest dispatches against their median
SELECT run, short_name, dispatch, duration_ns, median_ns, 1.0 * duration_ns / median_ns AS times_median
FROM dispatches JOIN kernels USING (run, kernel)
WHERE run IN (SELECT run FROM runs WHERE dispatches < 1e6 ORDER BY imported_at DESC LIMIT 20)
ORDER BY times_median DESC
LIMIT 50;

-- Idle time before each kernel
WITH gaps AS (
  SELECT run, kernel, start_ns - max(start_ns + duration_ns) OVER (
    PARTITION BY run, device ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
  ) AS gap_ns
  FROM dispatches
  WHERE run IN (SELECT run FROM runs WHERE dispatches < 1e5 ORDER BY imported_at DESC LIMIT 20)
)
SELECT run, kernel, count(*) AS gaps, sum(gap_ns) / 1e3 AS idle_us
FROM gaps
WHERE gap_ns > 0
GROUP BY run, kernel
ORDER BY idle_us DESC;

-- L2 hit rate of each dispatch
SELECT run, dispatch, hit.kernel, 100 * hit.value / (hit.value + miss.value) AS hit_percent
FROM counter_values AS hit JOIN counter_values AS miss USING (run, dispatch)
WHERE hit.counter = 'TCC_HIT_sum' AND miss.counter = 'TCC_MISS_sum'
ORDER BY hit_percent NULLS LAST;

-- Operators by input shapes
SELECT run, operator, operator_inputs, count(*) AS launches, sum(duration_ns) / 1e3 AS total_us
FROM dispatches
WHERE run IN (SELECT run FROM operators)
GROUP BY run, operator, operator_inputs
ORDER BY total_us DESC;

-- The fastest implementation of each input
SELECT name, operator, input, implementation, min(value) AS latency_ms
FROM runs JOIN benchmarks USING (run)
WHERE metric = 'latency' AND status = 'ok'
GROUP BY run, operator, mode, input;

-- Copy bandwidth
SELECT run, name, direction, calls, bytes, 1.0 * bytes / total_ns AS gb_per_s
FROM runs JOIN copies USING (run)
ORDER BY bytes DESC;

-- Regions that are uneven over ranks
SELECT run, path, count(*) AS ranks, avg(host_exclusive_ns) / 1e6 AS mean_ms,
  max(host_exclusive_ns) / avg(host_exclusive_ns) AS slowest_over_mean
FROM regions
WHERE rank IS NOT NULL
GROUP BY run, path
HAVING ranks > 1
ORDER BY slowest_over_mean DESC;
