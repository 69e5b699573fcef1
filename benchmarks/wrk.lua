-- With no argument, plain GETs. With a variable's name, POSTs that each set it to a new value.
-- With a number of modules too, a mix of GETs, such POSTs and reports over the modules m1, m2 and so on.

local count = 0
local variable, modules

local function inputs(more)
  count = count + 1
  return string.format('{%s"args": [{"var": "%s=value-%d-%d"}]}', more, variable, os.time(), count)
end

local function mixed()
  local module, kind = "m" .. math.random(modules), math.random(20)
  if kind == 1 then
    return wrk.format("POST", "/v1/resolve", nil, inputs('"environment": "global", "module": "' .. module .. '", '))
  end
  local path = "/v1/environments/global/modules/" .. module .. "/tfvars"
  return kind <= 8 and wrk.format("POST", path, nil, inputs("")) or wrk.format("GET", path)
end

function init(arguments)
  variable, modules = arguments[1], tonumber(arguments[2])
  local plain = wrk.format("GET")
  request = modules and mixed or function()
    return variable and wrk.format("POST", nil, nil, inputs("")) or plain
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failures = errors.status + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("[%d, %d, %d, %d, %d]", summary.requests, failures, summary.duration, latency:percentile(50), latency.max))
end
