-- For wrk. Sends its argument as the request target, which a proxy wants absolute, and prints the totals as JSON.

function init(arguments)
  wrk.path = arguments[1]
end

function done(summary)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  print(string.format('{"requests": %d, "bytes": %d, "microseconds": %d, "errors": %d}',
    summary.requests, summary.bytes, summary.duration, errors))
end
