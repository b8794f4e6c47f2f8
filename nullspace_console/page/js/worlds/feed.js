// The feed: the posts that spread furthest, each with the number of users who shared it at each depth.

import { h, show, svg } from "../kit/dom.js";
import { clip, number } from "../kit/format.js";
import { table } from "../kit/parts.js";
import { shortList } from "../kit/short-list.js";

const [POSTS_SHOWN, BAR_WIDTH, HEIGHT] = [10, 10, 28];

export function feed(session, _signal, redraw) {
  const [element, cut] = [h("div.stack.scroll-x"), shortList(POSTS_SHOWN, redraw)];

  function draw({ state }) {
    const ranked = Object.values(state.posts ?? {}).sort((a, b) => b.reposts - a.reposts || a.id - b.id);
    const { shown: posts, note } = cut(ranked);
    if (!posts.length) return show(element, h("p.muted", "Nobody has posted yet."));
    const broadest = Math.max(...posts.flatMap((post) => post.levels));
    const bar = (users, depth) => {
      const height = (HEIGHT * users) / broadest;
      return svg("rect", { x: depth * BAR_WIDTH, y: HEIGHT - height, width: BAR_WIDTH - 2, height });
    };
    const cascade = ({ author, levels }) =>
      svg(
        "svg.cascade",
        {
          class: session.color(author),
          width: levels.length * BAR_WIDTH,
          height: HEIGHT,
          role: "img",
          "aria-label": `Users at each depth: ${levels.join(", ")}`,
        },
        levels.map(bar),
      );
    const cells = (post) => [
      session.name(post.author),
      h("bdi.post", clip(post.text, 120)),
      cascade(post),
      ...[post.reposts, post.likes, post.replies].map((count) => number(count)),
    ];
    show(
      element,
      table(
        ["Author", "Post", "Users at each depth", "#Reposts", "#Likes", "#Replies"],
        posts.map((post) => ({ key: post.id, cells: cells(post) })),
      ),
      note,
    );
  }

  return { element, draw };
}
