package pgstore

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A migration's version is its place in name order. One that has been released
// is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate runs in one transaction under a lock, so that replicas can start together.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, fmt.Sprintf(`
			SET LOCAL lock_timeout = 0;
			SELECT pg_advisory_xact_lock(%d, 0);
			CREATE TABLE IF NOT EXISTS remit_migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())`,
			migrationLock)); err != nil {
			return err
		}
		var version int
		if err := tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM remit_migrations`).Scan(&version); err != nil {
			return err
		} else if version > len(names) {
			return fmt.Errorf("its tables are at version %d, and this release knows %d; upgrade Remit", version, len(names))
		}
		for _, name := range names[version:] {
			version++
			sql, err := migrations.ReadFile(name)
			if err == nil {
				_, err = tx.Exec(ctx, string(sql))
			}
			if err == nil {
				_, err = tx.Exec(ctx, `INSERT INTO remit_migrations (version) VALUES ($1)`, version)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	})
}
