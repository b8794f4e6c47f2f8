-- Each command brings its own cap, so the stored one is only a record, and `paid` is only the operator's switch.
UPDATE budget SET paid = 1 WHERE cap IS NULL;
-- A command with an allowance of its own, such as a fork, spends beside the others and takes nothing from them.
ALTER TABLE writers ADD COLUMN separate INTEGER NOT NULL DEFAULT 0;
ALTER TABLE budget ADD COLUMN spent_separately INTEGER NOT NULL DEFAULT 0;  -- a part of `spent`
