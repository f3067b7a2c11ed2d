local status = obj.status or {}

-- Argo CD asks about a deleted object only if it is a hook. Deletion raises the generation, but changes no spec.
local generation = (obj.metadata.generation or 0) - (obj.metadata.deletionTimestamp and 1 or 0)

local function isCurrent(part)
  local observed = part.observedGeneration or 0
  if observed == 0 then observed = status.observedGeneration or 0 end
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

-- There is no string library, but a number in base 36 may be written in either case.
local function lower(text)
  for _, word in ipairs({"true", "false", "unknown"}) do
    if #text == #word and tonumber(text, 36) == tonumber(word, 36) then return word end
  end
end

local function describe(name)
  local text = "absent"
  for _, c in ipairs(status.conditions or {}) do
    if c.type == name then
      local why = (c.reason or "") .. ((c.message or "") == "" and "" or ": " .. tostring(c.message))
      text = (c.status or "") .. (why == "" and "" or " (" .. why .. ")") .. (isCurrent(c) and "" or " but stale")
    end
  end
  return name .. " is " .. text
end

local function show(value)
  if value == nil then return "unset" end
  if type(value) == "table" then return "set" end
  return type(value) == "string" and '"' .. value .. '"' or tostring(value)
end
