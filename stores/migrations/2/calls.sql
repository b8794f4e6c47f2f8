-- Both are NULL in the rows of format 1, where the model is only inside the prompt.
ALTER TABLE calls ADD COLUMN model TEXT;
ALTER TABLE calls ADD COLUMN purpose TEXT;  -- NULL also stands for a turn or a decision, as the caller decides
-- The rows of the `calls` table, which can so be counted and skipped without reading them.
CREATE INDEX calls_in_order ON calls (session, t_ms, number, caller, attempt)
WHERE outcome IS NOT NULL AND json_extract(outcome, '$.sent') IS NOT 0;
