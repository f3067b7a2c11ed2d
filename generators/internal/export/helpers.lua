local status = obj.status or {}

-- Argo CD asks about a deleted object only if it is a hook. Deletion raises the generation, but changes no spec.
local generation = (obj.metadata.generation or 0) - (obj.metadata.deletionTimestamp and 1 or 0)

local function isCurrent(observed)
  if (observed or 0) == 0 then observed = status.observedGeneration or 0 end
  return observed == 0 or observed >= generation
end

local function get(value, ...)
  for _, key in ipairs({...}) do
    if type(value) ~= "table" then return nil end
    value = value[key]
  end
  return value
end

local function some(entries, test)
  for _, entry in pairs(entries or {}) do
    if test(entry) then return true end
  end
  return false
end

local function every(entries, test)
  return not some(entries, function(entry) return not test(entry) end)
end

local function describe(name)
  local text = "absent"
  for _, c in ipairs(status.conditions or {}) do
    if c.type == name then
      local why = (c.reason or "") .. ((c.message or "") == "" and "" or ": " .. tostring(c.message))
      text = (c.status or "") .. (why == "" and "" or " (" .. why .. ")") .. (isCurrent(c.observedGeneration) and "" or " but stale")
    end
  end
  return name .. " is " .. text
end

local function show(value)
  if value == nil then return "unset" end
  if type(value) == "table" then return "set" end
  return type(value) == "string" and '"' .. value .. '"' or tostring(value)
end
