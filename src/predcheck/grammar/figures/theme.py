"""The publication theme."""

from plotnine import element_blank, element_line, element_rect, element_text, theme, theme_bw

from predcheck.grammar.layers.palette import GREY, INK


def theme_predcheck(base_size: float = 9, base_family: str = "DejaVu Sans") -> theme:
    """A plain theme sized for a journal page. Titles, strips and legends keep `$` as text."""
    small = 0.9 * base_size
    return theme_bw(base_size=base_size, base_family=base_family) + theme(
        figure_size=(6.5, 4.2),
        panel_grid=element_blank(),
        panel_border=element_rect(color=GREY, size=0.5),
        strip_background=element_rect(fill="#F0F0F0", color=GREY, size=0.5),
        strip_text=element_text(size=small, parse_math=False),
        axis_title=element_text(size=base_size, parse_math=False),
        axis_text=element_text(size=small, color=INK),
        axis_ticks_major=element_line(color=GREY, size=0.5),
        axis_ticks_minor=element_blank(),
        plot_title=element_text(size=1.1 * base_size, ha="left", weight="bold", parse_math=False),
        plot_subtitle=element_text(size=base_size, ha="left", parse_math=False),
        plot_caption=element_text(size=small, ha="left", color=GREY, parse_math=False),
        legend_position="bottom",
        legend_box="vertical",
        legend_box_just="center",
        legend_spacing=1,
        legend_key=element_blank(),
        legend_key_height=10,
        legend_key_width=22,
        legend_title=element_text(size=small, parse_math=False),
        legend_text=element_text(size=small, ma="left", parse_math=False),
    )
