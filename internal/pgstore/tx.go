package pgstore

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"remit/internal/journal"
)

const (
	// pageSize keeps a page under the size at which PostgreSQL compresses a row.
	// It is part of the stored format.
	pageSize = 1700
	// prefetch is the size up to which a session's logs come with its lock, which
	// makes an ordinary event two round trips.
	prefetch = 48 << 10
)

type pageID struct {
	log string
	n   int
}

type tx struct {
	store   *Store
	conn    *pgxpool.Conn
	session string
	records int
	last    []byte
	pages   map[pageID][]byte
	// committed leaves Close nothing to roll back.
	committed bool
}

// queueLock takes a lock that needs no row, so that a session need not exist, and
// that ends with the transaction, so that a killed replica leaves none behind.
// Two sessions with one checksum only take turns.
func queueLock(b *pgx.Batch, session string) {
	b.Queue(`SELECT pg_advisory_xact_lock($1, $2)`, sessionLocks, int32(crc32.ChecksumIEEE([]byte(session))))
}

func queueErase(b *pgx.Batch, session string) {
	b.Queue(`DELETE FROM remit_records WHERE session = $1`, session)
	b.Queue(`DELETE FROM remit_logs WHERE session = $1`, session)
	b.Queue(`DELETE FROM remit_sessions WHERE id = $1`, session)
}

// Begin implements journal.Store.
func (s *Store) Begin(session string, mend bool) (journal.Tx, error) {
	if err := journal.CheckID(session); err != nil {
		return nil, err
	}
	ctx, cancel := deadline()
	defer cancel()
	conn, err := s.sessions.Acquire(ctx)
	if err != nil {
		return nil, s.failed(err)
	}
	t := &tx{store: s, conn: conn, session: session, pages: map[pageID][]byte{}}
	if err = t.load(); err == nil && mend {
		err = t.verify()
	}
	if _, broken := errors.AsType[*journal.BrokenError](err); broken && mend {
		err = t.setAside()
	}
	if err != nil {
		_ = t.Close() // the first error is the one to tell
		return nil, err
	}
	return t, nil
}

func (t *tx) send(b *pgx.Batch) error {
	ctx, cancel := deadline()
	defer cancel()
	return t.store.failed(t.conn.SendBatch(ctx, b).Close())
}

func (t *tx) load() error {
	b, top := &pgx.Batch{}, 0
	b.Queue(`BEGIN`)
	queueLock(b, t.session)
	b.Queue(`
		SELECT coalesce(records, 0), coalesce(seq, 0), line
		FROM (SELECT records FROM remit_sessions WHERE id = $1) head
		FULL JOIN (SELECT seq, line FROM remit_records WHERE session = $1 ORDER BY seq DESC LIMIT 1) last ON true`,
		t.session).QueryRow(func(row pgx.Row) error {
		if err := row.Scan(&t.records, &top, &t.last); !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		return nil
	})
	b.Queue(`
		SELECT name, page, data FROM remit_logs
		WHERE session = $1 AND (SELECT log_bytes FROM remit_sessions WHERE id = $1) <= $2`,
		t.session, prefetch).Query(t.keepPages)
	if err := t.send(b); err != nil {
		return err
	} else if top != t.records {
		return &journal.BrokenError{Session: t.session, Line: min(top, t.records) + 1, Cause: "records were removed from its end, or added to it"}
	}
	return nil
}

func (t *tx) keepPages(rows pgx.Rows) error {
	for rows.Next() {
		var id pageID
		var data []byte
		if err := rows.Scan(&id.log, &id.n, &data); err != nil {
			return err
		}
		t.pages[id] = data
	}
	return nil
}

func (t *tx) verify() error {
	var chain journal.Chain
	err := t.store.Lines(t.session, func(line []byte) error {
		if err := chain.Add(line); err != nil {
			return &journal.BrokenError{Session: t.session, Line: chain.Len + 1, Cause: err.Error()}
		}
		return nil
	})
	if errors.Is(err, journal.ErrNotFound) {
		return nil
	}
	return err
}

func (t *tx) setAside() error {
	b := &pgx.Batch{}
	b.Queue(`INSERT INTO remit_set_aside SELECT session, seq, line FROM remit_records WHERE session = $1`, t.session)
	queueErase(b, t.session)
	t.records, t.last = 0, nil
	clear(t.pages)
	return t.send(b)
}

func (t *tx) Last() []byte { return t.last }

func (t *tx) ReadLog(name string, from, to int) ([]byte, error) {
	data := make([]byte, 0, to-from)
	for at := from; at < to; at = from + len(data) {
		id := pageID{name, at / pageSize}
		if t.pages[id] == nil {
			b := &pgx.Batch{}
			b.Queue(`SELECT name, page, data FROM remit_logs WHERE session = $1 AND name = $2 AND page BETWEEN $3 AND $4`,
				t.session, name, id.n, (to-1)/pageSize).Query(t.keepPages)
			if err := t.send(b); err != nil {
				return nil, errors.Join(journal.ErrUnavailable, err)
			}
		}
		page, end := t.pages[id], min(to-id.n*pageSize, pageSize)
		if len(page) < end {
			return nil, io.ErrUnexpectedEOF
		}
		data = append(data, page[at%pageSize:end]...)
	}
	return data, nil
}

// Commit ends the transaction, and with it the lock: nothing more can be done to
// the session through this Tx, so the next event need not wait for Close.
func (t *tx) Commit(line []byte, chunks []journal.Chunk, _ bool) error {
	var names []string
	var numbers, kept []int32
	var parts [][]byte
	b, added := &pgx.Batch{}, 0
	for _, c := range chunks {
		if added += len(c.Data); len(c.Data) == 0 {
			b.Queue(`DELETE FROM remit_logs WHERE session = $1 AND name = $2 AND page >= $3`, t.session, c.Log, (c.At+pageSize-1)/pageSize)
		}
		for at, rest := c.At, c.Data; len(rest) > 0; {
			n := min(len(rest), pageSize-at%pageSize)
			names, numbers, kept, parts = append(names, c.Log), append(numbers, int32(at/pageSize)), append(kept, int32(at%pageSize)), append(parts, rest[:n])
			at, rest = at+n, rest[n:]
		}
	}
	if len(parts) > 0 {
		b.Queue(`
			INSERT INTO remit_logs
			SELECT $1, u.name, u.page, coalesce(
				(SELECT substring(data FOR u.kept) FROM remit_logs WHERE u.kept > 0 AND session = $1 AND name = u.name AND page = u.page), '') || u.part
			FROM unnest($2::text[], $3::integer[], $4::integer[], $5::bytea[]) u (name, page, kept, part)
			ON CONFLICT (session, name, page) DO UPDATE SET data = excluded.data`, t.session, names, numbers, kept, parts)
	}
	b.Queue(`
		WITH record AS (INSERT INTO remit_records VALUES ($1, $2, $3))
		INSERT INTO remit_sessions AS s VALUES ($1, $2, $4)
		ON CONFLICT (id) DO UPDATE SET records = $2, log_bytes = s.log_bytes + $4`, t.session, t.records+1, line, added)
	b.Queue(`COMMIT`)
	err := t.send(b)
	t.committed = err == nil
	return err
}

func (t *tx) Close() error {
	defer t.conn.Release() // which drops a connection that is still in a transaction
	if t.committed || t.conn.Conn().IsClosed() {
		return nil
	}
	b := &pgx.Batch{}
	b.Queue(`ROLLBACK`)
	return t.send(b)
}
