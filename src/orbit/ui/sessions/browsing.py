"""The keys that move through the list and change what it shows."""

from typing import TYPE_CHECKING

from orbit.records.view import remember_view
from orbit.sessions.view import View
from orbit.ui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    rows, listing = dashboard.list, dashboard.listing

    def set_view(view: View) -> None:
        arranged_anew = view[:2] != listing.view[:2]
        listing.view = view
        rows.rewind()
        dashboard.rearrange()
        if arranged_anew:
            remember_view(dashboard.config, view.sort, view.group)

    def set_query(query: str) -> None:
        listing.query = query
        rows.rewind()
        dashboard.relist()

    def back() -> None:
        if listing.query:
            set_query("")
        elif not any(undo() for undo in dashboard.on_back):
            dashboard.say("")

    def refresh() -> None:
        dashboard.monitor.wake(sweep=True)
        dashboard.say("Refreshed.")

    def show_help() -> None:
        from orbit.ui.sessions.help import Help

        Help(dashboard).open()

    dashboard.handle(
        down=lambda: rows.move_by(1),
        up=lambda: rows.move_by(-1),
        page_down=lambda: rows.move_by(rows.page),
        page_up=lambda: rows.move_by(-rows.page),
        first=lambda: rows.move_to(0),
        last=lambda: rows.move_to(len(rows.entries)),
        filter=lambda: dashboard.ask(
            Prompt("filter", listing.query, on_change=set_query, on_cancel=lambda: set_query(""))
        ),
        back=back,
        sort=lambda: set_view(listing.view.next_sort()),
        group=lambda: set_view(listing.view.next_group()),
        all=lambda: set_view(listing.view._replace(show_all=not listing.view.show_all)),
        refresh=refresh,
        help=show_help,
        quit=dashboard.exit,
    )
