-- A residency knows whether the audit record holds a receipt for its unfinished publication.
UPDATE residencies SET body = CAST(json_set(CAST(body AS TEXT), '$.late_receipt_json', (
    SELECT json_extract(CAST(audit.body AS TEXT), '$.detail') FROM resident_rows AS audit
    WHERE audit.origin = residencies.origin AND audit.account = residencies.account AND audit.kind = 'audit'
    AND json_extract(CAST(audit.body AS TEXT), '$.key') = json_extract(CAST(residencies.body AS TEXT), '$.unfinished.key')
)) AS BLOB);
-- A session's resident learns it from the log, which is folded again where there is no snapshot.
DELETE FROM snapshots WHERE instr(body, '"unfinished":') AND EXISTS (
    SELECT 1 FROM log WHERE log.session = snapshots.session AND instr(log.body, '"what":"late_receipt"')
);
