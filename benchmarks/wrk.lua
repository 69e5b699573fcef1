-- With no argument, plain GETs. With a variable's name, POSTs that each set it to a new value.

local count = 0
local variable

local function inputs()
  count = count + 1
  return string.format('{"args": [{"var": "%s=value-%d-%d"}]}', variable, os.time(), count)
end

function init(arguments)
  variable = arguments[1]
  local plain = wrk.format("GET")
  request = function()
    return variable and wrk.format("POST", nil, nil, inputs()) or plain
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failures = errors.status + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("[%d, %d, %d, %d, %d]", summary.requests, failures, summary.duration, latency:percentile(50), latency.max))
end
