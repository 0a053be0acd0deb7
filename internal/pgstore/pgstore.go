// Package pgstore is the journal.Store in PostgreSQL, which any number of
// replicas can share. Every commit is as durable as the database makes it.
package pgstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"remit/internal/journal"
)

const (
	// timeout bounds every exchange, so that a database that hangs fails closed
	// before any host's time-out.
	timeout     = journal.LockWait + 2*time.Second
	connectTime = 3 * time.Second
	// defaultConnections is the size of the pool that holds sessions, unless the
	// URL sets pool_max_conns. The other pool is a quarter of it.
	defaultConnections = 16
	// batchRows is how many rows a listing reads at a time. No connection is held
	// while they are visited, so a visit may use the store.
	batchRows = 1000
)

// The classes of advisory lock.
const (
	sessionLocks = 0x524d5400 + iota
	alertLock
	migrationLock
)

// Store implements journal.Store.
type Store struct {
	// An event reads documents while it holds its session. From one pool, events
	// could take every connection and then each wait for a second.
	sessions, rest *pgxpool.Pool
}

var _ journal.Store = (*Store)(nil)

// Open connects, and brings the tables up to date. No error holds the password.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the database's URL cannot be read: write it as postgres://USER:PASSWORD@HOST:5432/NAME")
	}
	if plain, err := pgconn.ParseConfig(url); err == nil && plain.RuntimeParams["pool_max_conns"] == "" {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTime
	}
	for name, value := range map[string]string{
		"application_name": "remit",
		"lock_timeout":     fmt.Sprint(journal.LockWait.Milliseconds()),
		// A replica that freezes or loses its network must not keep a session locked.
		"idle_in_transaction_session_timeout": "30s",
		// Each statement must see what was committed while it waited for the lock.
		"default_transaction_isolation": "read committed",
	} {
		if config.ConnConfig.RuntimeParams[name] == "" {
			config.ConnConfig.RuntimeParams[name] = value
		}
	}
	small := config.Copy()
	small.MaxConns = max(config.MaxConns/4, 2)

	s := &Store{}
	if s.sessions, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if s.rest, err = pgxpool.NewWithConfig(ctx, small); err != nil {
		s.sessions.Close()
		return nil, err
	}
	if err := migrate(ctx, s.rest); err != nil {
		s.Close()
		return nil, fmt.Errorf("preparing the database: %w", err)
	}
	return s, nil
}

// Close waits for the sessions that are locked.
func (s *Store) Close() {
	s.sessions.Close()
	s.rest.Close()
}

func deadline() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), timeout)
}

// failure words an error for a decision, which agents and their users see: pgx's
// own would name the database's address and user.
type failure struct{ cause error }

func (f failure) Unwrap() error { return f.cause }

func (f failure) Error() string {
	const lockNotAvailable = "55P03"
	_, connecting := errors.AsType[*pgconn.ConnectError](f.cause)
	switch refusal, ok := errors.AsType[*pgconn.PgError](f.cause); {
	case ok && refusal.Code == lockNotAvailable:
		return fmt.Sprintf("another request has held the session for more than %s", journal.LockWait)
	case ok && connecting:
		return "the database refuses connections (SQLSTATE " + refusal.Code + ")"
	case ok:
		return "the database failed: " + refusal.Message
	case errors.Is(f.cause, context.DeadlineExceeded):
		return "the database did not answer in time"
	}
	return "the database cannot be reached"
}

func (s *Store) failed(err error) error {
	if err == nil {
		return nil
	}
	// When the database restarts every connection dies, and each would fail an event.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Severity == "FATAL" || !ok && !pgconn.Timeout(err) && !errors.Is(err, context.DeadlineExceeded) {
		s.sessions.Reset()
		s.rest.Reset()
	}
	return failure{err}
}

func (s *Store) exec(sql string, args ...any) (rows int64, err error) {
	ctx, cancel := deadline()
	defer cancel()
	tag, err := s.rest.Exec(ctx, sql, args...)
	return tag.RowsAffected(), s.failed(err)
}

func (s *Store) batch(b *pgx.Batch) error {
	ctx, cancel := deadline()
	defer cancel()
	return s.failed(s.rest.SendBatch(ctx, b).Close())
}

// value gives nil if there is no row.
func (s *Store) value(sql string, args ...any) (data []byte, err error) {
	ctx, cancel := deadline()
	defer cancel()
	if err = s.rest.QueryRow(ctx, sql, args...).Scan(&data); errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return data, s.failed(err)
}

type row[K any] struct {
	Key  K
	Data []byte
}

// each visits the rows of a query that takes the key to start after, and the
// most rows to give, before its own arguments.
func each[K any](s *Store, after K, visit func(K, []byte) error, sql string, args ...any) error {
	for {
		ctx, cancel := deadline()
		rows, _ := s.rest.Query(ctx, sql, append([]any{after, batchRows}, args...)...) // the rows carry the error
		all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row[K]])
		if cancel(); err != nil {
			return s.failed(err)
		}
		for _, r := range all {
			if err := visit(r.Key, r.Data); err != nil {
				return err
			}
			after = r.Key
		}
		if len(all) < batchRows {
			return nil
		}
	}
}

// Lines implements journal.Store.
func (s *Store) Lines(session string, visit func([]byte) error) error {
	if journal.CheckID(session) != nil {
		return journal.ErrNotFound
	}
	found := false
	err := each(s, int64(0), func(_ int64, line []byte) error {
		found = true
		return visit(line)
	}, `SELECT seq, line FROM remit_records WHERE session = $3 AND seq > $1 ORDER BY seq LIMIT $2`, session)
	if err == nil && !found {
		return journal.ErrNotFound
	}
	return err
}

// Last implements journal.Store.
func (s *Store) Last(session string) ([]byte, error) {
	if journal.CheckID(session) != nil {
		return nil, journal.ErrNotFound
	}
	line, err := s.value(`SELECT line FROM remit_records WHERE session = $1 ORDER BY seq DESC LIMIT 1`, session)
	if line == nil && err == nil {
		return nil, journal.ErrNotFound
	}
	return line, err
}

// Lasts implements journal.Store.
func (s *Store) Lasts(visit func(string, []byte) error) error {
	return each(s, "", visit, `
		SELECT id, line FROM remit_sessions,
		LATERAL (SELECT line FROM remit_records WHERE session = id ORDER BY seq DESC LIMIT 1) last
		WHERE id > $1 ORDER BY id LIMIT $2`)
}

// Remove implements journal.Store.
func (s *Store) Remove(session string) error {
	if err := journal.CheckID(session); err != nil {
		return err
	}
	b := &pgx.Batch{} // a batch is one transaction
	queueLock(b, session)
	queueErase(b, session)
	b.Queue(`DELETE FROM remit_set_aside WHERE session = $1`, session)
	return s.batch(b)
}

// Get implements journal.Store.
func (s *Store) Get(kind, key string) ([]byte, error) {
	if err := errors.Join(journal.CheckID(kind), journal.CheckID(key)); err != nil {
		return nil, err
	}
	return s.value(`SELECT data FROM remit_documents WHERE kind = $1 AND key = $2`, kind, key)
}

// Swap implements journal.Store.
func (s *Store) Swap(kind, key string, old, next []byte) error {
	err := errors.Join(journal.CheckID(kind), journal.CheckID(key))
	var n int64
	switch {
	case err != nil:
	case old == nil && next == nil:
		n, err = s.exec(`SELECT WHERE NOT EXISTS (SELECT FROM remit_documents WHERE kind = $1 AND key = $2)`, kind, key)
	case old == nil:
		n, err = s.exec(`INSERT INTO remit_documents VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, kind, key, next)
	case next == nil:
		n, err = s.exec(`DELETE FROM remit_documents WHERE kind = $1 AND key = $2 AND data = $3`, kind, key, old)
	default:
		n, err = s.exec(`UPDATE remit_documents SET data = $4 WHERE kind = $1 AND key = $2 AND data = $3`, kind, key, old, next)
	}
	if n == 0 && err == nil {
		return journal.ErrChanged
	}
	return err
}

// Keys implements journal.Store.
func (s *Store) Keys(kind string) (keys []string, err error) {
	err = each(s, "", func(key string, _ []byte) error {
		keys = append(keys, key)
		return nil
	}, `SELECT key, NULL::bytea FROM remit_documents WHERE kind = $3 AND key > $1 ORDER BY key LIMIT $2`, kind)
	return keys, err
}

// Alert implements journal.Store. Writers take turns, so that ids are committed
// in order and no reader's cursor passes a line that is still to appear.
func (s *Store) Alert(line []byte) error {
	b := &pgx.Batch{}
	b.Queue(`SELECT pg_advisory_xact_lock($1, 0)`, alertLock)
	b.Queue(`INSERT INTO remit_alerts (line) VALUES ($1)`, line)
	return s.batch(b)
}

// Alerts implements journal.Store.
func (s *Store) Alerts(cursor int64, visit func([]byte, int64) error) error {
	return each(s, cursor, func(id int64, line []byte) error { return visit(line, id) },
		`SELECT id, line FROM remit_alerts WHERE id > $1 ORDER BY id LIMIT $2`)
}
