// Every key of a shard begins with its prefix, KEYS[1], whose hash tag keeps them in one slot of a cluster.
//
//   meta      a hash: the format, the ids of the last entry and the last cut, and each chain's `h:` head and time, and `c:` checkpoint
//   r:KEY     a row: its version, epoch, target, list and value     a:KEY  its arguments
//   due       when each of those may be dropped                pending, started  the lists
//   b:ID      where a batch of lost commits was put back
//   audit     a stream of entries, whose ids are microseconds
//
// Nothing expires by itself, since the usual eviction policies would then be free to drop it early.

import { PAGE } from "../common.js";
import { IDLE_MS } from "../remote.js";

export const FORMAT = 1;
const BATCH_KEPT_MS = 86_400_000;

const START = `
local prefix = KEYS[1]
local meta = prefix .. 'meta'
local format, last = unpack(redis.call('HMGET', meta, 'format', 'last'))
if format and format ~= '${FORMAT}' then return redis.error_reply('CONFIRMGATE_FORMAT ' .. format) end
local function micros()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end
`;

/**
 * The epoch is the server's replication id, which changes whenever it restarts or a replica takes over. Those are
 * the times at which Redis can lose writes, so a row from another epoch may not be the latest.
 */
const ROWS = `${START}
local current
local function epoch()
  if not current then
    local info = redis.call('INFO', 'replication')
    local _, at = string.find(info, 'master_replid:', 1, true)
    current = string.sub(info, at + 1, at + 16)
  end
  return current
end
local function read(key)
  local stored = redis.call('GET', prefix .. 'r:' .. key)
  if not stored then return 0, '' end
  local version, written, target, list, at = struct.unpack('<Isss', stored)
  return version, list, written, target, stored, at
end
local function load(key, with_args)
  local version, _, written, target, stored, at = read(key)
  if not stored then return {} end
  local doubted = written ~= '' and written ~= epoch()
  local args = with_args and redis.call('GET', prefix .. 'a:' .. key) or ''
  return { version, string.sub(stored, at), args, doubted and 1 or 0, target, target ~= '' and with_args ~= nil and load(target) or {} }
end
local function spare()
  local fields, now, idle = redis.call('HGETALL', meta), micros(), {}
  for i = 1, #fields, 2 do
    if string.sub(fields[i], 1, 2) == 'h:' and struct.unpack('<d', fields[i + 1]) < now - ${IDLE_MS * 1000} then
      idle[#idle + 1] = { string.sub(fields[i], 3), string.sub(fields[i + 1], 9) }
    end
  end
  return #idle > 0 and idle[now % #idle + 1] or {}
end
`;

export const SCRIPTS = {
  /** With arguments, with a spare chain, then the keys. */
  load: `${ROWS}
local rows = {}
for i = 3, #ARGV do rows[i - 2] = load(ARGV[i], ARGV[1] == '1') end
return { rows, ARGV[2] == '1' and spare() or {}, epoch() }`,

  /**
   * JSON of the chain, time, shard, epoch, batch, guesses and writes; the old and new head; the entries; the arguments;
   * the values. A batch of lost commits has no conditions, and is stored once. Gives the last entry's id if it has stored.
   */
  commit: `${ROWS}
local lane, at, shard, expected, batch, guesses, writes = unpack(cjson.decode(ARGV[1]))
local earlier = batch and redis.call('GET', prefix .. 'b:' .. batch)
if earlier then return { 'conflict', epoch(), {}, {}, tonumber(earlier) } end
-- Before the first write, since a script that fails is not rolled back.
if epoch() ~= expected and expected ~= '' and not batch then return { 'moved', epoch(), spare(), {} } end
local is_right, versions, lists = true, {}, {}
for _, guess in ipairs(guesses) do
  local version, list = read(guess[1])
  is_right, versions[guess[1]], lists[guess[1]] = is_right and version == guess[2], version, list
end
for _, write in ipairs(writes) do
  local key = write[1]
  if not versions[key] then versions[key], lists[key] = read(key) end
  is_right = is_right and versions[key] == write[2] - 1
end
if not (is_right or batch) then
  local rows = {}
  for i, guess in ipairs(guesses) do rows[i] = load(guess[1], false) end
  return { 'conflict', epoch(), spare(), rows }
end
local head = redis.call('HGET', meta, 'h:' .. lane)
if lane == '' or string.sub(head or '', 9) ~= ARGV[2] then return { 'moved', epoch(), spare(), {} } end

local now = micros()
local id = math.max(now, (last or 0) + 1)
for line in string.gmatch(ARGV[4], '[^\\n]+') do
  last = string.format('%.0f', id)
  redis.call('XADD', prefix .. 'audit', last .. '-' .. shard, 'c', lane, 't', at, 'e', line)
  id = id + 1
end
redis.call('HSET', meta, 'h:' .. lane, struct.pack('<d', now) .. ARGV[3], 'last', last, 'format', '${FORMAT}')
for i, write in ipairs(writes) do
  local key, version, keep_until, args_until, list, target = unpack(write)
  local is_open = args_until ~= '0'
  if version > versions[key] then
    redis.call('SET', prefix .. 'r:' .. key, struct.pack('<Isss', version, is_open and epoch() or '', target, list) .. ARGV[5 + i])
    redis.call('ZADD', prefix .. 'due', keep_until, 'r:' .. key)
    if is_open and version == 1 then
      redis.call('SET', prefix .. 'a:' .. key, ARGV[5])
      redis.call('ZADD', prefix .. 'due', args_until, 'a:' .. key)
    elseif not is_open and version > 1 and redis.call('UNLINK', prefix .. 'a:' .. key) == 1 then
      redis.call('ZREM', prefix .. 'due', 'a:' .. key)
    end
    if list ~= '' then redis.call('ZADD', prefix .. list, 'NX', last, key) end
    if lists[key] ~= '' and lists[key] ~= list then redis.call('ZREM', prefix .. lists[key], key) end
    versions[key], lists[key] = version, list
  end
end
if batch then
  redis.call('SET', prefix .. 'b:' .. batch, last)
  redis.call('ZADD', prefix .. 'due', at + ${BATCH_KEPT_MS}, 'b:' .. batch)
end
return tonumber(last)`,

  /** The shard, then ids in their order. Gives how many are not lost, and the epoch. */
  survivors: `${ROWS}
local cut = tonumber(redis.call('HGET', meta, 'cut') or 0)
for i = #ARGV, 2, -1 do
  local id = ARGV[i] .. '-' .. ARGV[1]
  if tonumber(ARGV[i]) < cut or #redis.call('XRANGE', prefix .. 'audit', id, id) == 1 then return { i - 1, epoch() } end
end
return { 0, epoch() }`,

  /** As one string, since a long reply is slow to decode. */
  list: `${START}
return table.concat(redis.call('ZRANGE', prefix .. ARGV[1], 0, -1, 'WITHSCORES'), ' ')`,

  /** From, to, count. Gives the id of the shard's last entry, and an id, chain, time and entry to a line. */
  entries: `${START}
local lines = {}
for i, item in ipairs(redis.call('XRANGE', prefix .. 'audit', ARGV[1], ARGV[2], 'COUNT', ARGV[3])) do
  lines[i] = item[1] .. ' ' .. item[2][2] .. ' ' .. item[2][4] .. ' ' .. item[2][6]
end
return { last or '0', table.concat(lines, '\\n') }`,

  /** Before, count, text, limit. Gives how many it looked at, the oldest of them unless it is the first, and the matches. */
  search: `${START}
local items, found = redis.call('XREVRANGE', prefix .. 'audit', ARGV[1], '-', 'COUNT', ARGV[2]), {}
for i, item in ipairs(items) do
  if string.find(string.lower(item[2][6]), ARGV[3], 1, true) then found[#found + 1] = { item[1], item[2][6] } end
  if #found == tonumber(ARGV[4]) or i == tonumber(ARGV[2]) then return { i, item[1], found } end
end
return { #items, '', found }`,

  meta: `${START}
return redis.call('HGETALL', meta)`,

  /** The time. Gives how many keys it dropped. */
  prune: `${START}
local due = redis.call('ZRANGE', prefix .. 'due', '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, ${PAGE})
for _, name in ipairs(due) do
  redis.call('UNLINK', prefix .. name)
  redis.call('ZREM', prefix .. 'due', name)
  if string.sub(name, 1, 2) == 'r:' then
    redis.call('ZREM', prefix .. 'pending', string.sub(name, 3))
    redis.call('ZREM', prefix .. 'started', string.sub(name, 3))
  end
end
return #due`,

  /** The last entry to go, the first id to stay, then each chain and its checkpoint. Another gate may have cut further. */
  cut: `${START}
if #redis.call('XRANGE', prefix .. 'audit', ARGV[1], ARGV[1]) == 0 then return 0 end
for i = 3, #ARGV, 2 do redis.call('HSET', meta, 'c:' .. ARGV[i], ARGV[i + 1]) end
redis.call('HSET', meta, 'cut', ARGV[2])
return redis.call('XTRIM', prefix .. 'audit', 'MINID', ARGV[2])`,

  time: `${START}
return string.format('%.3f', micros() / 1000)`,
};
