-- The sessions whose state is ACTIVE although they have halted or no member can act.
CREATE INDEX stuck_summaries ON summaries (session) WHERE json_extract(body, '$.stuck');
