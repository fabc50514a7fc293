//! Keeps the meaning of `macro_rules` fragments, whose invisible groups do not survive a rewrite.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Stmt, Type};

use crate::editions::{is_punct, map_group};
use crate::probes::hygienic;

pub fn parse_item(tokens: TokenStream) -> Option<Item> {
    syn::parse2(tokens.clone()).or_else(|_| syn::parse2(spell_out_statements(tokens))).ok()
}

/// A `$statement` needs no semicolon after it, which syn does not know.
fn spell_out_statements(stream: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let (mut spelled, mut at_start) = (TokenStream::new(), true);
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        let was_at_start = std::mem::replace(&mut at_start, is_punct(token, ';'));
        match token {
            TokenTree::Group(fragment) if fragment.delimiter() == Delimiter::None && was_at_start => {
                let inner = spell_out_statements(fragment.stream());
                let is_let = inner.clone().into_iter().next().is_some_and(|first| first.to_string() == "let");
                let is_followed = match next {
                    Some(TokenTree::Group(next)) => next.delimiter() == Delimiter::None,
                    Some(TokenTree::Ident(word)) => word != "as",
                    _ => matches!(next, Some(TokenTree::Literal(_))),
                };
                let ended = quote_spanned!(fragment.span()=> #inner;);
                at_start = (is_let || is_followed) && syn::parse2::<Stmt>(ended.clone()).is_ok();
                if syn::parse2::<Item>(inner.clone()).is_ok()
                    || is_let && syn::parse2::<Stmt>(inner.clone()).is_ok()
                {
                    at_start = true;
                    spelled.extend(inner);
                } else if at_start {
                    let is_ended = next.is_some_and(|next| is_punct(next, ';'));
                    spelled.extend(if is_ended { inner } else { ended });
                } else {
                    spelled.extend([map_group(token.clone(), |_| inner)]);
                }
            }
            // The arguments of a macro are not ours to read.
            TokenTree::Group(group)
                if !tokens[..index].iter().rev().take(2).any(|before| is_punct(before, '!')) =>
            {
                at_start = group.delimiter() == Delimiter::Brace;
                spelled.extend([map_group(token.clone(), spell_out_statements)]);
            }
            _ => spelled.extend([token.clone()]),
        }
    }
    spelled
}

/// Turns invisible groups into parentheses where precedence could matter: `$e * 2`, `&$t`.
pub struct Protector;

impl VisitMut for Protector {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        // A whole statement needs no parentheses, and in them one like `if` would need a semicolon.
        while let Stmt::Expr(expression @ Expr::Group(_), _) = statement {
            unwrap_group(expression);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_if_mut(&mut self, test: &mut syn::ExprIf) {
        if let Some((_, otherwise)) = &mut test.else_branch {
            unwrap_group(otherwise);
        }
        visit_mut::visit_expr_if_mut(self, test);
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        unwrap_group(&mut closure.body);
        visit_mut::visit_expr_closure_mut(self, closure);
    }

    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        if let Some((_, otherwise)) = &mut init.diverge {
            unwrap_group(otherwise);
        }
        visit_mut::visit_local_init_mut(self, init);
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        let Expr::Group(group) = expression else { return };
        if !matches!(
            *group.expr,
            Expr::Lit(_) | Expr::Path(_) | Expr::Paren(_) | Expr::Group(_) | Expr::Let(_)
        ) {
            let (attrs, expr) = (
                std::mem::take(&mut group.attrs),
                std::mem::replace(&mut group.expr, Box::new(Expr::PLACEHOLDER)),
            );
            *expression = Expr::Paren(syn::ExprParen {
                attrs,
                paren_token: syn::token::Paren(hygienic(group.group_token.span)),
                expr,
            });
        }
    }

    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        // A constant here takes braces, not parentheses.
        if let syn::GenericArgument::Type(ty) = argument {
            self.visit_type_mut(ty);
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Group(group) = ty
            && matches!(*group.elem, Type::TraitObject(_) | Type::ImplTrait(_))
        {
            let inner = &group.elem;
            *ty = Type::Verbatim(quote_spanned!(hygienic(group.group_token.span)=> (#inner)));
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        // The ends of a range may not have parentheses.
        if !matches!(pattern, syn::Pat::Range(_)) {
            visit_mut::visit_pat_mut(self, pattern);
        }
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}

fn unwrap_group(expression: &mut Expr) {
    if let Expr::Group(group) = expression {
        let inner = std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER);
        let attributes = std::mem::take(&mut group.attrs);
        *expression =
            if attributes.is_empty() { inner } else { Expr::Verbatim(quote::quote!(#(#attributes)* #inner)) };
    }
}
