// Every key of a shard begins with its prefix, KEYS[1], whose hash tag keeps them in one slot of a cluster.
//
//   meta              a hash: the format, the last id given out, and each chain's `h:` time and head, and `c:` cut mark
//   r:KEY, a:KEY      a row's version, epoch, target, list and value; and its arguments
//   due               when each of those may be dropped
//   pending, started  the lists
//   labels            a hash of the labels of each row that is in a list
//   audit             a stream of entries, whose ids are microseconds
//
// Nothing expires by itself, since the usual eviction policies would then be free to drop it early.

import { PAGE } from "../common.js";

/** Format 1 has no labels, and needs no upgrade. */
export const FORMAT = 2;
/** A chain that nobody has appended to for this long is offered to other writers. */
const IDLE_MICROSECONDS = 1_000_000;

const START = `
local prefix = KEYS[1]
local meta = prefix .. 'meta'
local format, last = unpack(redis.call('HMGET', meta, 'format', 'last'))
if format and format ~= '1' and format ~= '${FORMAT}' then return redis.error_reply('CONFIRMGATE_FORMAT ' .. format) end
local function micros()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end
local function read(key)
  local stored = redis.call('GET', prefix .. 'r:' .. key)
  if not stored then return 0, '' end
  local version, written, target, list, at = struct.unpack('<Isss', stored)
  return version, list, written, target, stored, at
end
local function unlist(key, list)
  redis.call('ZREM', prefix .. list, key)
  redis.call('HDEL', prefix .. 'labels', key)
end
`;

/**
 * The epoch is the server's replication id, which changes whenever it restarts or a replica takes over. Those are
 * the times at which Redis can lose writes, so a row from another epoch may not be the latest.
 */
const WITH_EPOCH = `${START}
local info = redis.call('INFO', 'replication')
local epoch = string.sub(string.match(info, 'master_replid:(%x+)'), 1, 16)
`;

export const SCRIPTS = {
  /** It takes whether arguments are wanted, and then the keys. */
  load: `${WITH_EPOCH}
local function load(key, with_args, follows)
  local version, _, written, target, stored, at = read(key)
  if not stored then return {} end
  local doubted = written ~= '' and written ~= epoch
  local args = with_args and redis.call('GET', prefix .. 'a:' .. key) or ''
  return { version, string.sub(stored, at), args, doubted and 1 or 0, target, follows and target ~= '' and load(target) or {} }
end
local rows = {}
for i = 2, #ARGV do rows[i - 1] = load(ARGV[i], ARGV[1] == '1', true) end
return { rows, epoch }`,

  /**
   * It takes JSON of the checked epochs, shard, chain, time, checks and writes; the old and new head; the entries; and
   * each write's value and arguments. Every condition comes before the first write, since a script is not rolled back.
   */
  commit: `${WITH_EPOCH}
local checked, shard, chain, at, checks, writes = unpack(cjson.decode(ARGV[1]))
if not string.find(checked, epoch, 1, true) then return { 'unchecked', epoch } end
local lists = {}
for _, check in ipairs(checks) do
  local version, list = read(check.key)
  if version ~= check.version or (check.epoch or epoch) ~= epoch then return { 'conflict' } end
  lists[check.key] = list
end
local now = micros()
local is_ours = string.sub(chain, 1, 2) == string.format('%x-', shard)
if chain ~= '' and not (is_ours and string.sub(redis.call('HGET', meta, 'h:' .. chain) or '', 9) == ARGV[2]) then
  local fields, idle = redis.call('HGETALL', meta), {}
  for i = 1, #fields, 2 do
    if string.sub(fields[i], 1, 2) == 'h:' and struct.unpack('<d', fields[i + 1]) < now - ${IDLE_MICROSECONDS} then
      idle[#idle + 1] = { 'moved', string.sub(fields[i], 3), string.sub(fields[i + 1], 9) }
    end
  end
  return #idle > 0 and idle[now % #idle + 1] or { 'moved' }
end

-- A full server refuses only a script's first write, so that one has to need memory.
redis.call('HSET', meta, 'format', '${FORMAT}')
local id = math.max(now - 1, tonumber(last or 0))
local function next_id()
  id = id + 1
  return string.format('%.0f', id)
end
for line in string.gmatch(ARGV[4], '[^\\n]+') do
  redis.call('XADD', prefix .. 'audit', next_id() .. '-' .. shard, 'c', chain, 't', at, 'e', line)
end
if chain ~= '' then redis.call('HSET', meta, 'h:' .. chain, struct.pack('<d', now) .. ARGV[3]) end
for i, write in ipairs(writes) do
  local key, version, keep_until, args_until, is_open, list, labels, target = unpack(write)
  local value, args = ARGV[3 + 2 * i], ARGV[4 + 2 * i]
  redis.call('SET', prefix .. 'r:' .. key, struct.pack('<Isss', version, is_open and epoch or '', target, list) .. value)
  redis.call('ZADD', prefix .. 'due', keep_until, 'r:' .. key)
  if args ~= '' then
    redis.call('SET', prefix .. 'a:' .. key, args)
    redis.call('ZADD', prefix .. 'due', args_until, 'a:' .. key)
  elseif args_until == '0' and version > 1 and redis.call('UNLINK', prefix .. 'a:' .. key) == 1 then
    redis.call('ZREM', prefix .. 'due', 'a:' .. key)
  end
  if lists[key] ~= '' and lists[key] ~= list then unlist(key, lists[key]) end
  if list ~= '' then redis.call('ZADD', prefix .. list, 'NX', next_id(), key) end
  if labels ~= '' then redis.call('HSET', prefix .. 'labels', key, labels) end
end
redis.call('HSET', meta, 'last', next_id())
return { 'stored', string.match(info, 'connected_slaves:(%d+)') }`,

  /** It takes a list, a place to begin after, a limit, and labels. It gives one string, since a long reply is slow to decode. */
  list: `${START}
local from, found = '(' .. ARGV[2], {}
repeat
  local page = redis.call('ZRANGE', prefix .. ARGV[1], from, '+inf', 'BYSCORE', 'LIMIT', 0, ${PAGE}, 'WITHSCORES')
  for i = 1, #page, 2 do
    local labels = #ARGV > 3 and redis.call('HGET', prefix .. 'labels', page[i])
    local is_wanted = not labels
    for n = 4, #ARGV do is_wanted = is_wanted or string.find(labels, ARGV[n], 1, true) end
    if is_wanted then found[#found + 1] = page[i] .. ' ' .. page[i + 1] end
    from = '(' .. page[i + 1]
  end
until #page < 2 * ${PAGE} or #found >= tonumber(ARGV[3])
return table.concat(found, ' ')`,

  /** It takes a first and last id and a count. It gives the shard's last id, and an id and an entry to a line. */
  entries: `${START}
local lines = {}
for i, item in ipairs(redis.call('XRANGE', prefix .. 'audit', ARGV[1], ARGV[2], 'COUNT', ARGV[3])) do
  lines[i] = item[1] .. ' ' .. item[2][6]
end
return { last or '0', table.concat(lines, '\\n') }`,

  /**
   * It takes an id to begin before, a count, a text and a limit. It gives how many entries it looked at, the oldest of
   * them unless that is the first, and the matches.
   */
  search: `${START}
local items, found = redis.call('XREVRANGE', prefix .. 'audit', ARGV[1], '-', 'COUNT', ARGV[2]), {}
for i, item in ipairs(items) do
  if string.find(string.lower(item[2][6]), ARGV[3], 1, true) then found[#found + 1] = { item[1], item[2][6] } end
  if #found == tonumber(ARGV[4]) or i == tonumber(ARGV[2]) then return { i, item[1], found } end
end
return { #items, '', found }`,

  meta: `${START}
return redis.call('HGETALL', meta)`,

  /** It takes the time, and gives how many keys it dropped. */
  prune: `${START}
local due = redis.call('ZRANGE', prefix .. 'due', '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, ${PAGE})
for _, name in ipairs(due) do
  if string.sub(name, 1, 2) == 'r:' then
    local _, list = read(string.sub(name, 3))
    if list ~= '' then unlist(string.sub(name, 3), list) end
  end
  redis.call('UNLINK', prefix .. name)
  redis.call('ZREM', prefix .. 'due', name)
end
return #due`,

  /** It takes the first id to stay, and then each chain with its last entry to go and its mark. */
  cut: `${START}
for i = 2, #ARGV, 3 do
  if #redis.call('XRANGE', prefix .. 'audit', ARGV[i + 1], ARGV[i + 1]) == 1 then
    redis.call('HSET', meta, 'c:' .. ARGV[i], ARGV[i + 2])
  end
end
return redis.call('XTRIM', prefix .. 'audit', 'MINID', ARGV[1])`,

  time: `${START}
return string.format('%.3f', micros() / 1000)`,
};
